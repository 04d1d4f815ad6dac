#include "backends/vulkan/check.hpp"

#include <fmt/core.h>

#include "backends/vendor_library.hpp"
#include "backends/vulkan/calibration.hpp"
#include "backends/vulkan/layer_variables.hpp"
#include "backends/vulkan/names.hpp"
#include "base/process.hpp"

namespace kernlap::vulkan {
namespace {

constexpr const char* no_driver_message =
    "the loader has no device; install a driver, such as mesa-vulkan-drivers, or check "
    "VK_DRIVER_FILES";

/// The check has a process of its own, so the instance is never destroyed.
struct CheckedInstance {
  template <class Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(address_of(handle, name));
  }

  PFN_vkGetInstanceProcAddr address_of = nullptr;
  VkInstance handle = VK_NULL_HANDLE;
};

CheckedInstance make_instance() {
  CheckedInstance instance;
  backends::finder(base::Library::load(loader_library), "Vulkan loader")("vkGetInstanceProcAddr",
                                                                         instance.address_of);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  const VkResult result =
      instance.find<PFN_vkCreateInstance>("vkCreateInstance")(&info, nullptr, &instance.handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
    throw Error(no_driver_message);
  }
  if (result != VK_SUCCESS) {
    throw Error(fmt::format("vkCreateInstance failed with {}", static_cast<int>(result)));
  }
  return instance;
}

void check_device(backends::Diagnosis& diagnosis, const CheckedInstance& instance,
                  VkPhysicalDevice device, std::size_t index) {
  VkPhysicalDeviceProperties properties{};
  instance.find<PFN_vkGetPhysicalDeviceProperties>("vkGetPhysicalDeviceProperties")(device,
                                                                                    &properties);
  const std::string title = fmt::format(
      "device {}, {} (Vulkan {}.{}),", index, std::string(properties.deviceName),
      VK_API_VERSION_MAJOR(properties.apiVersion), VK_API_VERSION_MINOR(properties.apiVersion));
  const auto families = enumerate<VkQueueFamilyProperties>(
      instance.find<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
          "vkGetPhysicalDeviceQueueFamilyProperties"),
      device);
  std::uint32_t fewest_bits = 0;
  for (std::size_t family = 0; family < families.size(); ++family) {
    const std::uint32_t bits = families[family].timestampValidBits;
    constexpr VkFlags of_interest = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
    if (bits != 0) {
      fewest_bits = fewest_bits != 0 ? std::min(fewest_bits, bits) : bits;
    } else if ((families[family].queueFlags & of_interest) != 0) {
      diagnosis.bad(
          fmt::format("{} has no timestamps in queue family {}; commands there are only counted",
                      title, family));
    }
  }
  if (fewest_bits == 0) {
    return;
  }
  const bool is_calibrated =
      find_calibration(instance.address_of, instance.handle, device,
                       device_extensions(instance.address_of, instance.handle, device)) != nullptr;
  diagnosis.good(fmt::format("{} stamps in steps of {:g}ns with {} bits, on a clock that {}", title,
                             properties.limits.timestampPeriod, fewest_bits,
                             is_calibrated ? "the driver pairs with the host's" : "kernlap fits"));
}

}  // namespace

void check_installation(backends::Diagnosis& diagnosis) {
  auto injector = backends::Injector::for_this_process(diagnosis.agents());
  load_layer(injector);
  for (const auto& [name, value] : injector.variables()) {
    base::set_variable(name.c_str(), value);
  }
  diagnosis.begin_step("asking the Vulkan drivers for their devices");
  const CheckedInstance instance = make_instance();
  if (base::Library::loaded(diagnosis.agents().path_of(backend_name))) {
    diagnosis.good("the loader loads kernlap's layer");
  } else {
    diagnosis.bad(
        "the loader does not load kernlap's layer; unset KERNLAP_NO_VULKAN, or set "
        "VK_LOADER_DEBUG=layer to see why");
  }
  const auto devices = enumerate<VkPhysicalDevice>(
      instance.find<PFN_vkEnumeratePhysicalDevices>("vkEnumeratePhysicalDevices"), instance.handle);
  if (devices.empty()) {
    throw Error(no_driver_message);
  }
  for (std::size_t index = 0; index < devices.size(); ++index) {
    diagnosis.begin_step(fmt::format("asking device {} about its timestamps", index));
    check_device(diagnosis, instance, devices[index], index);
  }
}

}  // namespace kernlap::vulkan
