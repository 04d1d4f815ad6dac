#include "backends/vulkan/layer_variables.hpp"

#include <filesystem>

#include "backends/vulkan/names.hpp"

namespace kernlap::vulkan {

// The layer is an implicit one. An explicit layer would need VK_ADD_LAYER_PATH, which the loader
// ignores once the user has set VK_LAYER_PATH.
void load_layer(backends::Injector& injector) {
  const std::filesystem::path agent = injector.listable_path_of(backend_name);
  const std::string data_folder = (agent.parent_path() / data_folder_name).string();
  if (injector.value_of("XDG_DATA_DIRS").empty()) {
    // The drivers are found through this variable too, so its default must stay.
    injector.set("XDG_DATA_DIRS", "/usr/local/share:/usr/share");
  }
  injector.list_first("XDG_DATA_DIRS", data_folder);

  // With these two, newer loaders let the user replace the search, or turn whole sorts of layers
  // off.
  if (!injector.value_of("VK_IMPLICIT_LAYER_PATH").empty()) {
    injector.list_first("VK_IMPLICIT_LAYER_PATH", data_folder + "/vulkan/implicit_layer.d");
  }
  const std::string enabled = injector.value_of("VK_LOADER_LAYERS_ENABLE");
  if (!injector.value_of("VK_LOADER_LAYERS_DISABLE").empty() &&
      enabled.find(layer_name) == std::string::npos) {
    injector.set("VK_LOADER_LAYERS_ENABLE", enabled + (enabled.empty() ? "" : ",") + layer_name);
  }
}

}  // namespace kernlap::vulkan
