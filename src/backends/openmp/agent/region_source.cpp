#include "backends/openmp/agent/region_source.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

#include "backends/elf_image.hpp"

namespace kernlap::openmp_agent {
namespace {

constexpr const char* launch_function = "__tgt_target_kernel";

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

}  // namespace

const RegionSource& region_source() {
  return current_source;
}

void follow_region_sources() {
  using backends::ElfImage;
  int definitions = 0;
  backends::find_image([&](const ElfImage& image, std::size_t /*position*/) {
    if (void* function = image.function(launch_function);
        function != nullptr && ++definitions == 1) {
      runtimes_launch = function;
    }
    return false;
  });
  // Among several runtimes or wrappers, only the dynamic linker knows which one an image means.
  if (definitions != 1) {
    return;
  }
  const auto is_launch = [](const char* name) { return std::strcmp(name, launch_function) == 0; };
  backends::find_image([&](const ElfImage& image, std::size_t /*position*/) {
    if (image.imports(is_launch)) {
      image.for_each_slot([&](const char* name, void** slot) {
        if (is_launch(name)) {
          image.overwrite(slot, reinterpret_cast<void*>(launch_region));
        }
      });
    }
    return false;
  });
}

}  // namespace kernlap::openmp_agent
