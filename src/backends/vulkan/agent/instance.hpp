// What the layer knows of each of the program's instances.
#pragma once

#include <vulkan/vk_layer.h>

#include <cstdint>

namespace kernlap::vulkan_agent {

struct Instance {
  /// A function of the next layer down, or null.
  template <class Function>
  Function next(const char* name) const {
    return reinterpret_cast<Function>(next_address(handle, name));
  }

  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr next_address = nullptr;
  PFN_GetPhysicalDeviceProcAddr next_physical_address = nullptr;
  std::uint32_t api_version = VK_API_VERSION_1_0;
  bool has_properties2_extension = false;
};

/// Takes an instance or a physical device.
const Instance& instance_of(const void* handle);

/// The layer's vkCreateDevice, which stands in device_hooks.cpp.
VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical,
                                             const VkDeviceCreateInfo* info,
                                             const VkAllocationCallbacks* allocator,
                                             VkDevice* handle);

/// The loader's entry for this layer in the chain of a create info, or null. The layer must change
/// it, although the chain is constant.
template <class LoaderInfo>
LoaderInfo* find_loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr;
       link = link->pNext) {
    const auto* info = reinterpret_cast<const LoaderInfo*>(link);
    if (link->sType == type && info->function == function) {
      return const_cast<LoaderInfo*>(info);
    }
  }
  return nullptr;
}

}  // namespace kernlap::vulkan_agent
