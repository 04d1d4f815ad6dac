// The names that the parts of the Vulkan back end share.
#pragma once

namespace kernlap::vulkan {

inline constexpr const char* backend_name = "vulkan";
inline constexpr const char* queue_word = "queue";
inline constexpr const char* loader_library = "libvulkan.so.1";

// These two agree with layer.json and with where CMakeLists.txt puts it.
inline constexpr const char* layer_name = "VK_LAYER_KERNLAP_timing";
/// The folder beside the agent that holds vulkan/implicit_layer.d.
inline constexpr const char* data_folder_name = "kernlap-layers";

}  // namespace kernlap::vulkan
