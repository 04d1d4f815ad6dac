// Turns ROCTX's annotations into zones, ranges and instants.
#include <algorithm>
#include <array>

#include "backends/hip/agent/agent.hpp"
#include "backends/hip/agent/calling_thread.hpp"
#include "backends/hip/names.hpp"

namespace kernlap::hip_agent {
namespace {

constexpr const char* register_with_roctx = "roctxRegisterTracerCallback";

struct RoctxLibrary {
  HookSlot slot;
  bool is_hooked = false;
};
constinit std::array<RoctxLibrary, 4> roctx_libraries{};

record::Id label_of(const char* message) {
  return record::define_label(message != nullptr && *message != '\0' ? message : "(unnamed)");
}

/// Each copy of ROCTX counts its ranges from 1, and kernlap's other ranges count from there too.
void write_range_edge(record::Type type, std::uint64_t library, std::uint64_t range,
                      record::Id name) {
  record::write(record::ValueRecord{record::header(type, sizeof(record::ValueRecord), name),
                                    record::now(), range | (library + 1) << 56});
}

template <std::uint64_t Library>
int on_annotation(abi::Domain domain, std::uint32_t operation, void* data) noexcept {
  CallingThread* thread = calling_thread != nullptr ? calling_thread : add_calling_thread();
  if (domain != abi::Domain::roctx || data == nullptr || thread == nullptr) {
    return abi::decline;
  }
  const auto& annotation = *static_cast<const abi::Annotation*>(data);
  if (operation == abi::pop) {
    thread->roctx_zones.pop();
  } else if (operation == abi::push) {
    thread->roctx_zones.push(record::is_recording() ? label_of(annotation.message) : 0);
  } else if (!record::is_recording()) {
    return abi::decline;
  } else if (operation == abi::mark) {
    record::write_instant(label_of(annotation.message));
  } else if (operation == abi::start_range) {
    write_range_edge(record::Type::range_begin, Library, annotation.range,
                     label_of(annotation.message));
  } else if (operation == abi::stop_range) {
    write_range_edge(record::Type::range_end, Library, annotation.range, 0);
  }
  return abi::accept;
}
constexpr std::array<abi::Hook, roctx_libraries.size()> roctx_hooks{
    on_annotation<0>, on_annotation<1>, on_annotation<2>, on_annotation<3>};

void warn_of_other_roctx_tool() {
  record::warn("roctx_not_captured",
               "Another tool holds ROCTX's only hook, so the ranges and marks that it gets are not "
               "recorded. Run the program without that tool.");
}

void attach_to_roctx_image(const backends::ElfImage& image) {
  auto* library = std::ranges::find_if(
      roctx_libraries, [&](const RoctxLibrary& it) { return it.slot.is_in(image); });
  if (library == roctx_libraries.end()) {
    library = std::ranges::find_if(roctx_libraries, [](const RoctxLibrary& it) {
      return !it.slot.is_used() || it.slot.holder() == HookSlot::Holder::unloaded;
    });
  } else if (library->slot.holder() != HookSlot::Holder::nobody) {
    return;
  }
  if (library != roctx_libraries.end()) {
    const abi::Hook hook = roctx_hooks[library - roctx_libraries.data()];
    library->is_hooked = library->slot.take(image, register_with_roctx, hook);
    if (!library->is_hooked) {
      warn_of_other_roctx_tool();
    }
  }
}

}  // namespace

void attach_to_roctx() {
  backends::find_image([](const backends::ElfImage& image, std::size_t /*position*/) {
    if (image.function(register_with_roctx) != nullptr) {
      capture::without_throwing([&] { attach_to_roctx_image(image); });
    } else if (image.function(hip::function_of_every_roctx) != nullptr) {
      record::warn(
          "roctx_not_captured",
          "The program has a ROCTX without a hook, such as that of rocprofiler-sdk. Ranges "
          "and marks that go to it are not recorded. Link libroctx64 instead.");
    }
    return false;
  });
}

void check_roctx_hooks() {
  for (const RoctxLibrary& library : roctx_libraries) {
    const HookSlot::Holder holder =
        library.is_hooked ? library.slot.holder() : HookSlot::Holder::kernlap;
    if (holder == HookSlot::Holder::nobody || holder == HookSlot::Holder::other_tool) {
      warn_of_other_roctx_tool();
    }
  }
}

}  // namespace kernlap::hip_agent
