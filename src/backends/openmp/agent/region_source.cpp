#include "backends/openmp/agent/region_source.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

#include "backends/elf_image.hpp"

namespace kernlap::openmp_agent {
namespace {

/// LLVM's ident_t.
struct SourceLocation {
  std::array<std::int32_t, 4> flags;
  const char* text;
};

constinit std::atomic<void*> runtimes_launch = nullptr;
constinit thread_local RegionSource current_source;

int launch_region(const SourceLocation* location, std::int64_t device, std::int32_t teams,
                  std::int32_t threads, void* region, void* arguments) {
  const RegionSource outer =
      std::exchange(current_source,
                    {location != nullptr ? location->text : nullptr, __builtin_return_address(0)});
  const auto launch = reinterpret_cast<decltype(&launch_region)>(runtimes_launch.load());
  const int status = launch(location, device, teams, threads, region, arguments);
  current_source = outer;
  return status;
}

/// By the `Index` of move_data().
constinit std::array<std::atomic<void*>, 6> runtimes_moves{};

/// `Dependences` are the arguments that only the forms with `nowait` have.
template <std::size_t Index, class... Dependences>
void move_data(const SourceLocation* location, std::int64_t device, std::int32_t count, void* bases,
               void* addresses, void* sizes, void* types, void* names, void* mappers,
               Dependences... dependences) {
  const RegionSource outer =
      std::exchange(current_source,
                    {location != nullptr ? location->text : nullptr, __builtin_return_address(0)});
  using Move = void (*)(const SourceLocation*, std::int64_t, std::int32_t, void*, void*, void*,
                        void*, void*, void*, Dependences...);
  const auto move = reinterpret_cast<Move>(runtimes_moves[Index].load());
  move(location, device, count, bases, addresses, sizes, types, names, mappers, dependences...);
  current_source = outer;
}

void step_between(const char* function_name, std::atomic<void*>& runtimes_function, void* wrapper) {
  using backends::ElfImage;
  int definitions = 0;
  backends::find_image([&](const ElfImage& image, std::size_t /*position*/) {
    if (void* function = image.function(function_name); function != nullptr && ++definitions == 1) {
      runtimes_function = function;
    }
    return false;
  });
  // Among several runtimes or wrappers, only the dynamic linker knows which one an image means.
  if (definitions != 1) {
    return;
  }
  const auto is_it = [&](const char* name) { return std::strcmp(name, function_name) == 0; };
  backends::find_image([&](const ElfImage& image, std::size_t /*position*/) {
    if (image.imports(is_it)) {
      image.for_each_slot([&](const char* name, void** slot) {
        if (is_it(name)) {
          image.overwrite(slot, wrapper);
        }
      });
    }
    return false;
  });
}

template <std::size_t Index>
void follow_moves(const char* waiting, const char* not_waiting) {
  const auto move = &move_data<Index>;
  const auto move_later = &move_data<Index + 1, std::int32_t, void*, std::int32_t, void*>;
  step_between(waiting, runtimes_moves[Index], reinterpret_cast<void*>(move));
  step_between(not_waiting, runtimes_moves[Index + 1], reinterpret_cast<void*>(move_later));
}

}  // namespace

const RegionSource& region_source() {
  return current_source;
}

void follow_region_sources() {
  step_between("__tgt_target_kernel", runtimes_launch, reinterpret_cast<void*>(launch_region));
  follow_moves<0>("__tgt_target_data_begin_mapper", "__tgt_target_data_begin_nowait_mapper");
  follow_moves<2>("__tgt_target_data_end_mapper", "__tgt_target_data_end_nowait_mapper");
  follow_moves<4>("__tgt_target_data_update_mapper", "__tgt_target_data_update_nowait_mapper");
}

}  // namespace kernlap::openmp_agent
