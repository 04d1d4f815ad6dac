// Follows devices and their queues from their making to their end.
#include <cmath>
#include <cstdio>
#include <new>

#include "backends/vulkan/agent/device_request.hpp"
#include "backends/vulkan/agent/harvest.hpp"
#include "backends/vulkan/agent/live_devices.hpp"
#include "backends/vulkan/calibration.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// Tells devices of one host apart where the driver can, and names the driver.
void identify(const Instance& instance, VkPhysicalDevice physical,
              const VkPhysicalDeviceProperties& properties, record::Device& definition) {
  const std::uint32_t version = std::min(instance.api_version, properties.apiVersion);
  VkPhysicalDeviceDriverProperties driver{.sType =
                                              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceIDProperties ids{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES,
      .pNext = properties.apiVersion >= VK_API_VERSION_1_2 ? &driver : nullptr};
  std::string key = properties.deviceName;
  if (version >= VK_API_VERSION_1_1) {
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
    instance.next<PFN_vkGetPhysicalDeviceProperties2>("vkGetPhysicalDeviceProperties2")(physical,
                                                                                        &all);
    key += ' ';
    for (const std::uint8_t byte : ids.deviceUUID) {
      key += "0123456789abcdef"[byte >> 4];
      key += "0123456789abcdef"[byte & 15];
    }
  } else {
    const auto all = vulkan::enumerate<VkPhysicalDevice>(
        instance.next<PFN_vkEnumeratePhysicalDevices>("vkEnumeratePhysicalDevices"),
        instance.handle);
    key.append(" ").append(std::to_string(std::ranges::find(all, physical) - all.begin()));
  }
  definition.key = record::define_name(key);
  definition.platform = record::define_name(driver.driverName);
  definition.driver = record::define_name(
      driver.driverInfo[0] != '\0' ? driver.driverInfo : std::to_string(properties.driverVersion));
}

/// Fills in all that can be known before the device is made.
void describe(Device& device, const Instance& instance, VkPhysicalDevice physical,
              const VkPhysicalDeviceProperties& properties) {
  device.name = properties.deviceName;
  device.is_cpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  device.is_lavapipe = device.is_cpu && properties.vendorID == VK_VENDOR_ID_MESA;
  device.families = vulkan::enumerate<VkQueueFamilyProperties>(
      instance.next<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
          "vkGetPhysicalDeviceQueueFamilyProperties"),
      physical);
  const bool has_period = properties.limits.timestampPeriod > 0;
  for (VkQueueFamilyProperties& family : device.families) {
    family.timestampValidBits = has_period ? family.timestampValidBits : 0;
  }
  instance.next<PFN_vkGetPhysicalDeviceMemoryProperties>("vkGetPhysicalDeviceMemoryProperties")(
      physical, &device.memory);

  record::Device definition{
      .name = record::define_name(device.name),
      .max_group_size = properties.limits.maxComputeWorkGroupInvocations,
      .resolution_ns = static_cast<std::uint32_t>(std::ceil(properties.limits.timestampPeriod)),
      .backend = backend,
      .is_cpu = device.is_cpu ? 1U : 0U};
  for (const VkMemoryHeap& heap :
       std::span(device.memory.memoryHeaps, device.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
      definition.memory_bytes = std::max<std::uint64_t>(definition.memory_bytes, heap.size);
    }
  }
  identify(instance, physical, properties, definition);
  device.id = record::define(definition);
}

void find_next_functions(Device& device, const Instance& instance) {
  // A driver gives the name with a suffix only if the extension is on, and the other may then be
  // one that the program's version of Vulkan does not have.
  const auto find = [&]<class Function>(Function& function, const char* name, const char* older) {
    PFN_vkVoidFunction found = device.next_address(device.handle, older);
    found = found != nullptr ? found : device.next_address(device.handle, name);
    // The functions for debugging belong to an extension of the instance.
    if (found == nullptr && std::string_view(name).find("DebugUtils") != std::string_view::npos) {
      found = instance.next_address(instance.handle, name);
    }
    function = reinterpret_cast<Function>(found);
  };
#define KERNLAP_FIND(name, suffix) find(device.next.name, "vk" #name, "vk" #name suffix);
  KERNLAP_VULKAN_FUNCTIONS(KERNLAP_FIND)
#undef KERNLAP_FIND
}

/// All queues count the same ticks, so the bits that every one of them has will do for all.
std::uint32_t common_valid_bits(const Device& device) {
  std::uint32_t bits = 64;
  for (const VkQueueFamilyProperties& family : device.families) {
    bits = family.timestampValidBits != 0 ? std::min(bits, family.timestampValidBits) : bits;
  }
  return bits;
}

VkResult create_followed_device(VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
                                const VkAllocationCallbacks* allocator, VkDevice* handle) {
  constexpr VkStructureType of_loader = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
  auto* link = find_loader_info<VkLayerDeviceCreateInfo>(info.pNext, of_loader, VK_LAYER_LINK_INFO);
  const auto* callback =
      find_loader_info<VkLayerDeviceCreateInfo>(info.pNext, of_loader, VK_LOADER_DATA_CALLBACK);
  if (link == nullptr || callback == nullptr) {
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  const Instance& instance = instance_of(physical);
  const VkLayerDeviceLink next = *link->u.pLayerInfo;
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      next.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  VkPhysicalDeviceProperties properties{};
  instance.next<PFN_vkGetPhysicalDeviceProperties>("vkGetPhysicalDeviceProperties")(physical,
                                                                                    &properties);
  auto device = std::make_unique<Device>();
  describe(*device, instance, physical, properties);

  link->u.pLayerInfo = next.pNext;
  DeviceRequest request(instance, physical, properties, info);
  const bool has_additions = create(physical, &request.info, allocator, handle) == VK_SUCCESS;
  if (!has_additions) {
    // The program must get the answer to its own request. The layers below have moved the link on.
    link->u.pLayerInfo = next.pNext;
    if (const VkResult result = create(physical, &info, allocator, handle); result != VK_SUCCESS) {
      return result;
    }
  }

  device->handle = *handle;
  device->next_address = next.pfnNextGetDeviceProcAddr;
  device->set_loader_data = callback->u.pfnSetDeviceLoaderData;
  find_next_functions(*device, instance);
  const auto* group = find_in_chain<VkDeviceGroupDeviceCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  device->is_group = group != nullptr && group->physicalDeviceCount > 1;
  PFN_vkVoidFunction calibrate = nullptr;
  if (has_additions) {
    device->hidden_functions = std::move(request.added_functions);
    device->can_take_host_route = request.has_host_reset && device->next.ResetQueryPool != nullptr;
    if (request.calibration_function != nullptr) {
      calibrate = device->next_address(*handle, request.calibration_function);
    }
  }
  device->clock = StampClock(*handle, properties.limits.timestampPeriod, common_valid_bits(*device),
                             reinterpret_cast<PFN_vkGetCalibratedTimestampsEXT>(calibrate));
  add_live_device(*device.release());
  return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) {
    return;
  }
  const std::unique_ptr<Device> device(&device_of(handle));
  remove_live_device(*device);
  harvest_for_the_last_time(*device, /*is_lost=*/false);
  for (const auto& [pool_handle, pool] : device->pools) {
    for (CommandBuffer* buffer : pool.buffers) {
      *buffer = {};
    }
  }
  for (Queue& queue : device->queues) {
    queue.trailers.destroy(*device);
  }
  device->stamps.destroy();
  device->next.DestroyDevice(handle, allocator);
}

void follow_queue(Device& device, VkQueue handle, std::uint32_t family) {
  static constinit std::atomic<std::uint64_t> queue_count = 0;
  with_objects(device, [&] {
    if (handle == VK_NULL_HANDLE || device.queues_by_handle.find(handle) != nullptr) {
      return;
    }
    // Commands with no barrier between them may overlap.
    const record::Id id = record::define(
        record::Queue{.number = queue_count++, .device = device.id, .out_of_order = 1});
    const std::lock_guard guard(device.pending_lock);
    device.queues_by_handle.store(handle, &device.queues.emplace_back(device, handle, family, id));
  });
}

}  // namespace

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical,
                                             const VkDeviceCreateInfo* info,
                                             const VkAllocationCallbacks* allocator,
                                             VkDevice* handle) {
  try {
    return create_followed_device(physical, *info, allocator, handle);
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

void install_device_hooks(Functions& hooks) {
  hooks.DestroyDevice = destroy_device;
  hooks.GetDeviceQueue = [](VkDevice handle, std::uint32_t family, std::uint32_t index,
                            VkQueue* queue) {
    Device& device = device_of(handle);
    device.next.GetDeviceQueue(handle, family, index, queue);
    follow_queue(device, *queue, family);
  };
  hooks.GetDeviceQueue2 = [](VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
    Device& device = device_of(handle);
    device.next.GetDeviceQueue2(handle, info, queue);
    follow_queue(device, *queue, info->queueFamilyIndex);
  };
}

}  // namespace kernlap::vulkan_agent
