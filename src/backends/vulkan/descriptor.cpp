// Vulkan: the loader puts the agent between the program and the drivers, as a layer.
#include "backends/descriptor.hpp"

#include <algorithm>
#include <array>

#include "backends/loaded_modules.hpp"
#include "backends/vulkan/check.hpp"
#include "backends/vulkan/layer_variables.hpp"
#include "backends/vulkan/names.hpp"

namespace kernlap::vulkan {
namespace {

constexpr std::array telltale_libraries{"libvulkan.so"};

void load_agent(backends::Injector& injector) {
  if (injector.agents().has(backend_name)) {
    load_layer(injector);
  }
}

bool is_driver(const std::string& path) {
  return backends::LoadedModule(path).symbol("vk_icdGetInstanceProcAddr") != nullptr;
}

/// The loader looks for layers when an instance is made, and keeps the drivers open while it lives.
bool had_started(const backends::SetUpMoment& moment) {
  // A process has one such moment, and to examine its modules is slow.
  static const bool had_driver = std::ranges::any_of(moment.module_paths, is_driver);
  return had_driver;
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "Vulkan",
    .queue_word = queue_word,
    .load_agent = load_agent,
    .library_capture = backends::LibraryCapture{had_started, "vulkan_started_early"},
    .telltale_libraries = telltale_libraries,
    .check = check_installation,
};

}  // namespace kernlap::vulkan
