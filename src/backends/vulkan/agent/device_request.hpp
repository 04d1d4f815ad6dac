// Adds to the program's request for a device the two things that make timing cheaper and truer:
// resetting queries from the host, and reading the device's clock together with the host's.
#pragma once

#include <list>
#include <string_view>
#include <vector>

#include "backends/vulkan/agent/instance.hpp"

namespace kernlap::vulkan_agent {

/// The program's own structures are never changed, and must outlive this object.
class DeviceRequest {
 public:
  DeviceRequest(const Instance& instance, VkPhysicalDevice physical,
                const VkPhysicalDeviceProperties& properties, const VkDeviceCreateInfo& original);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  VkDeviceCreateInfo info;
  bool has_host_reset = false;
  const char* calibration_function = nullptr;  ///< its name, if the device will have one
  /// The functions that the program would not get alone.
  std::vector<std::string_view> added_functions;

 private:
  /// Returns whether the device will have the extension.
  bool add_extension(const char* name, const char* function);
  void add_calibration(const Instance& instance, VkPhysicalDevice physical);
  bool add_host_reset(bool is_in_core);
  /// Replaces the chain up to `last` by copies, and returns that of `last`. Null if the size of one
  /// of those structures is unknown.
  void* copy_chain_up_to(const void* last);

  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  std::list<std::vector<std::uint64_t>> copies_;
  VkPhysicalDeviceHostQueryResetFeatures host_reset_{};
};

}  // namespace kernlap::vulkan_agent
