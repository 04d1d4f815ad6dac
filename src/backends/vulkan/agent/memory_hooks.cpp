// Records allocations, and follows where each buffer lies, which gives a copy its direction.
#include <span>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

bool is_host_memory(const Device& device, std::uint32_t type) {
  return type < device.memory.memoryTypeCount &&
         (device.memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0;
}

VKAPI_ATTR VkResult VKAPI_CALL allocate_memory(VkDevice handle, const VkMemoryAllocateInfo* info,
                                               const VkAllocationCallbacks* allocator,
                                               VkDeviceMemory* memory) {
  Device& device = device_of(handle);
  const record::Ticks begin = record::now();
  const VkResult result = device.next.AllocateMemory(handle, info, allocator, memory);
  const record::Ticks end = record::now();
  MemoryFacts facts;
  if (result == VK_SUCCESS) {
    facts = {info->allocationSize, is_host_memory(device, info->memoryTypeIndex)};
    with_objects(device, [&] { device.allocations[*memory] = facts; });
  }
  const VkDeviceSize device_bytes = facts.is_on_host ? 0 : facts.bytes;
  record::runtime->allocated_bytes->fetch_add(device_bytes, std::memory_order_relaxed);
  if (record::is_recording()) {
    static const record::Id operation = record::define_api_call(backend, "vkAllocateMemory");
    record::write_api_call({.backend = backend,
                            .operation = operation,
                            .begin = begin,
                            .end = end,
                            .has_failed = result != VK_SUCCESS,
                            .device = device.id,
                            .bytes = static_cast<std::int64_t>(device_bytes)});
  }
  return result;
}

VKAPI_ATTR void VKAPI_CALL free_memory(VkDevice handle, VkDeviceMemory memory,
                                       const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  const MemoryFacts facts = with_objects(device, [&] {
    const auto entry = device.allocations.extract(memory);
    return entry ? entry.mapped() : MemoryFacts{};
  });
  const record::Ticks begin = record::now();
  device.next.FreeMemory(handle, memory, allocator);
  const record::Ticks end = record::now();
  if (record::is_recording()) {
    static const record::Id operation = record::define_api_call(backend, "vkFreeMemory");
    record::write_api_call(
        {.backend = backend,
         .operation = operation,
         .begin = begin,
         .end = end,
         .device = device.id,
         .bytes = facts.is_on_host ? 0 : -static_cast<std::int64_t>(facts.bytes)});
  }
}

void note_binding(Device& device, VkBuffer buffer, VkDeviceMemory memory) {
  with_objects(device, [&] {
    if (const auto found = device.allocations.find(memory); found != device.allocations.end()) {
      device.buffers[buffer].is_on_host = found->second.is_on_host;
    }
  });
}

}  // namespace

void install_memory_hooks(Functions& hooks) {
  hooks.AllocateMemory = allocate_memory;
  hooks.FreeMemory = free_memory;
  hooks.CreateBuffer = [](VkDevice handle, auto info, auto allocator, VkBuffer* buffer) {
    Device& device = device_of(handle);
    const VkResult result = device.next.CreateBuffer(handle, info, allocator, buffer);
    if (result == VK_SUCCESS) {
      with_objects(device, [&] { device.buffers[*buffer] = {.bytes = info->size}; });
    }
    return result;
  };
  hooks.DestroyBuffer = [](VkDevice handle, VkBuffer buffer, auto allocator) {
    Device& device = device_of(handle);
    with_objects(device, [&] { device.buffers.erase(buffer); });
    device.next.DestroyBuffer(handle, buffer, allocator);
  };
  hooks.BindBufferMemory = [](VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
                              auto offset) {
    Device& device = device_of(handle);
    note_binding(device, buffer, memory);
    return device.next.BindBufferMemory(handle, buffer, memory, offset);
  };
  hooks.BindBufferMemory2 = [](VkDevice handle, std::uint32_t count, auto infos) {
    Device& device = device_of(handle);
    for (const VkBindBufferMemoryInfo& info : std::span(infos, count)) {
      note_binding(device, info.buffer, info.memory);
    }
    return device.next.BindBufferMemory2(handle, count, infos);
  };
}

}  // namespace kernlap::vulkan_agent
