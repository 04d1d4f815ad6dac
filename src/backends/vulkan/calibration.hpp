// Finds out whether a device can read its clock together with the host's. The layer and
// `kernlap doctor` both ask.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace kernlap::vulkan {

/// Calls a function that gives a list, first for its length and then for its content.
template <class Element>
std::vector<Element> enumerate(auto function, auto... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Element> elements(count);
  function(arguments..., &count, elements.data());
  elements.resize(std::min<std::size_t>(count, elements.size()));
  return elements;
}

inline std::vector<VkExtensionProperties> device_extensions(PFN_vkGetInstanceProcAddr address_of,
                                                            VkInstance instance,
                                                            VkPhysicalDevice device) {
  const auto list = reinterpret_cast<PFN_vkEnumerateDeviceExtensionProperties>(
      address_of(instance, "vkEnumerateDeviceExtensionProperties"));
  return enumerate<VkExtensionProperties>(list, device, nullptr);
}

inline bool has_extension(std::span<const VkExtensionProperties> offered, std::string_view name) {
  return std::ranges::any_of(offered, [&](const VkExtensionProperties& extension) {
    return name == extension.extensionName;
  });
}

/// One of two extensions that differ only in their names.
struct Calibration {
  const char* extension;
  const char* list_clocks;
  const char* function;
};

/// Null unless the device can pair its clock with the monotonic one.
inline const Calibration* find_calibration(PFN_vkGetInstanceProcAddr address_of,
                                           VkInstance instance, VkPhysicalDevice device,
                                           std::span<const VkExtensionProperties> offered) {
  static constexpr std::array<Calibration, 2> calibrations{
      {{"VK_EXT_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
        "vkGetCalibratedTimestampsEXT"},
       {"VK_KHR_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
        "vkGetCalibratedTimestampsKHR"}}};
  for (const Calibration& calibration : calibrations) {
    if (!has_extension(offered, calibration.extension)) {
      continue;
    }
    const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT>(
        address_of(instance, calibration.list_clocks));
    if (list == nullptr) {
      continue;
    }
    const auto clocks = enumerate<VkTimeDomainEXT>(list, device);
    if (std::ranges::count(clocks, VK_TIME_DOMAIN_DEVICE_EXT) != 0 &&
        std::ranges::count(clocks, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT) != 0) {
      return &calibration;
    }
  }
  return nullptr;
}

}  // namespace kernlap::vulkan
