#include "backends/vulkan/agent/device_request.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/vulkan/agent/functions.hpp"
#include "backends/vulkan/calibration.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// Knows the structures that usually come before the one which the layer must change; else 0.
std::size_t size_of_structure(VkStructureType type) {
  switch (type) {
    case VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO:
      return sizeof(VkLayerDeviceCreateInfo);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:
      return sizeof(VkPhysicalDeviceFeatures2);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES:
      return sizeof(VkPhysicalDeviceVulkan11Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
      return sizeof(VkPhysicalDeviceVulkan12Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES:
      return sizeof(VkPhysicalDeviceVulkan13Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES:
      return sizeof(VkPhysicalDeviceHostQueryResetFeatures);
    default:
      return 0;
  }
}

}  // namespace

DeviceRequest::DeviceRequest(const Instance& instance, VkPhysicalDevice physical,
                             const VkPhysicalDeviceProperties& properties,
                             const VkDeviceCreateInfo& original)
    : info(original),
      extensions_(original.ppEnabledExtensionNames,
                  original.ppEnabledExtensionNames + original.enabledExtensionCount) {
  const std::uint32_t version = std::min(instance.api_version, properties.apiVersion);
  // Both extensions depend on this one, which became part of Vulkan 1.1.
  if (version < VK_API_VERSION_1_1 && !instance.has_properties2_extension) {
    return;
  }
  offered_ = vulkan::device_extensions(instance.next_address, instance.handle, physical);
  add_calibration(instance, physical);
  // Mesa's CPU driver waits for the whole device whenever the host asks for a query's value. That
  // would stall the program, or even deadlock it, so a CPU's stamps are always copied.
  if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
    has_host_reset = add_host_reset(version >= VK_API_VERSION_1_2);
  }
  info.enabledExtensionCount = static_cast<std::uint32_t>(extensions_.size());
  info.ppEnabledExtensionNames = extensions_.data();
}

bool DeviceRequest::add_extension(const char* name, const char* function) {
  if (std::ranges::count(extensions_, std::string_view(name)) != 0) {
    return true;
  }
  if (!vulkan::has_extension(offered_, name)) {
    return false;
  }
  extensions_.push_back(name);
  added_functions.emplace_back(function);
  return true;
}

void DeviceRequest::add_calibration(const Instance& instance, VkPhysicalDevice physical) {
  const vulkan::Calibration* calibration =
      vulkan::find_calibration(instance.next_address, instance.handle, physical, offered_);
  if (calibration != nullptr && add_extension(calibration->extension, calibration->function)) {
    calibration_function = calibration->function;
  }
}

bool DeviceRequest::add_host_reset(bool is_in_core) {
  // Every device that has Vulkan 1.2 or the extension has the feature.
  if (!is_in_core &&
      !add_extension(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, "vkResetQueryPoolEXT")) {
    return false;
  }
  // Only one structure of the chain may speak of the feature.
  const auto turn_on_in = [this]<class Features>(const Features* features) {
    if (features->hostQueryReset == VK_TRUE) {
      return true;
    }
    auto* copy = static_cast<Features*>(copy_chain_up_to(features));
    if (copy != nullptr) {
      copy->hostQueryReset = VK_TRUE;
    }
    return copy != nullptr;
  };
  if (const auto* features = find_in_chain<VkPhysicalDeviceVulkan12Features>(
          info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)) {
    return turn_on_in(features);
  }
  constexpr VkStructureType own_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES;
  if (const auto* features =
          find_in_chain<VkPhysicalDeviceHostQueryResetFeatures>(info.pNext, own_type)) {
    return turn_on_in(features);
  }
  host_reset_ = {own_type, const_cast<void*>(info.pNext), VK_TRUE};
  info.pNext = &host_reset_;
  return true;
}

void* DeviceRequest::copy_chain_up_to(const void* last) {
  VkBaseInStructure head{.pNext = static_cast<const VkBaseInStructure*>(info.pNext)};
  VkBaseInStructure* copied = &head;
  while (true) {
    const VkBaseInStructure* link = copied->pNext;
    const std::size_t bytes = size_of_structure(link->sType);
    if (bytes == 0) {
      return nullptr;
    }
    void* room = copies_.emplace_back((bytes + 7) / 8).data();
    auto* copy = static_cast<VkBaseInStructure*>(std::memcpy(room, link, bytes));
    copied->pNext = copy;
    copied = copy;
    if (link == last) {
      info.pNext = head.pNext;
      return copy;
    }
  }
}

}  // namespace kernlap::vulkan_agent
