// OpenCL: the loader puts the agent between the program and the drivers, as a layer.
#include "backends/descriptor.hpp"

#include <algorithm>
#include <array>

#include "backends/injector.hpp"
#include "backends/loaded_modules.hpp"
#include "backends/opencl/bench/source_target.hpp"
#include "backends/opencl/check.hpp"
#include "backends/opencl/device.hpp"
#include "backends/opencl/names.hpp"
#include "kernlap/bench.hpp"
#include "kernlap/opencl.hpp"

namespace kernlap::opencl {
namespace {

constexpr std::array telltale_libraries{"libOpenCL.so"};

void load_agent(backends::Injector& injector) {
  // The first layer is the one nearest the driver, so the user's own see what the program does.
  if (injector.list_agent_first("OPENCL_LAYERS", backend_name)) {
    // One loader cuts the list at its colons, so the agent restores it from this copy.
    injector.set("KERNLAP_OPENCL_LAYERS", injector.value_of("OPENCL_LAYERS"));
  }
  injector.preload_agent("preload");
}

/// Every driver has one of the two functions through which a loader finds the rest. A loader has
/// the second too, but it also has the whole interface.
bool is_driver(const std::string& path) {
  const backends::LoadedModule module(path);
  return module.symbol("clIcdGetPlatformIDsKHR") != nullptr ||
         (module.symbol("clGetExtensionFunctionAddress") != nullptr &&
          module.symbol("clCreateContext") == nullptr);
}

/// A loader opens the drivers at the program's first call, when it also reads OPENCL_LAYERS.
bool had_started(const backends::SetUpMoment& moment) {
  // A process has one such moment, and to examine its modules is slow.
  static const bool had_driver = std::ranges::any_of(moment.module_paths, is_driver);
  return had_driver;
}

int count_devices() {
  return static_cast<int>(opencl_devices().size());
}

std::unique_ptr<backends::Device> open_device(int index) {
  return OpenclDevice::open(index);
}

Marker mark_user_queue(const backends::UserQueue& queue) {
  return mark(reinterpret_cast<Queue>(queue.handle));
}

std::unique_ptr<backends::Device> open_user_queue(const backends::UserQueue& queue) {
  return std::make_unique<OpenclDevice>(reinterpret_cast<Queue>(queue.handle));
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "OpenCL",
    .queue_word = queue_word,
    .load_agent = load_agent,
    .library_capture = backends::LibraryCapture{had_started, "opencl_started_early"},
    .telltale_libraries = telltale_libraries,
    .check = check_installation,
    .harness_devices = backends::HarnessDevices{bench::Backend::opencl, count_devices, open_device},
    .user_queues = backends::UserQueues{mark_user_queue, open_user_queue},
    .source_language = &source_language,
};

}  // namespace kernlap::opencl
