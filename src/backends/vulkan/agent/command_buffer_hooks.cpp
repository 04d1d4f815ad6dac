// Follows command buffers: their pools, their recording, their secondaries and their render passes.
//
// A reset needs no hook. The buffer cannot be submitted before it is begun again, and its Recording
// is replaced then.
#include <span>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

void follow_buffers(Device& device, const VkCommandBufferAllocateInfo& info,
                    const VkCommandBuffer* handles) {
  with_objects(device, [&] {
    const auto pool = device.pools.find(info.commandPool);
    if (pool == device.pools.end()) {
      return;
    }
    for (VkCommandBuffer handle : std::span(handles, info.commandBufferCount)) {
      if (CommandBuffer* buffer = command_buffers.find_or_add(handle)) {
        pool->second.buffers.insert(buffer);
        *buffer = {.device = &device,
                   .handle = handle,
                   .family = pool->second.family,
                   .is_protected = pool->second.is_protected,
                   .is_primary = info.level == VK_COMMAND_BUFFER_LEVEL_PRIMARY};
      }
    }
  });
}

void install_pool_hooks(Functions& hooks) {
  hooks.CreateCommandPool = [](VkDevice handle, auto info, auto allocator, VkCommandPool* pool) {
    Device& device = device_of(handle);
    const VkResult result = device.next.CreateCommandPool(handle, info, allocator, pool);
    if (result == VK_SUCCESS && info->queueFamilyIndex < device.families.size()) {
      const bool is_protected = (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0;
      with_objects(device, [&] { device.pools[*pool] = {info->queueFamilyIndex, is_protected}; });
    }
    return result;
  };
  hooks.DestroyCommandPool = [](VkDevice handle, VkCommandPool pool, auto allocator) {
    Device& device = device_of(handle);
    with_objects(device, [&] {
      for (CommandBuffer* buffer : device.pools[pool].buffers) {
        *buffer = {};
      }
      device.pools.erase(pool);
    });
    device.next.DestroyCommandPool(handle, pool, allocator);
  };
  hooks.AllocateCommandBuffers = [](VkDevice handle, auto info, VkCommandBuffer* buffers) {
    Device& device = device_of(handle);
    const VkResult result = device.next.AllocateCommandBuffers(handle, info, buffers);
    if (result == VK_SUCCESS) {
      follow_buffers(device, *info, buffers);
    }
    return result;
  };
  hooks.FreeCommandBuffers = [](VkDevice handle, VkCommandPool pool, std::uint32_t count,
                                const VkCommandBuffer* buffers) {
    Device& device = device_of(handle);
    with_objects(device, [&] {
      for (VkCommandBuffer freed : std::span(buffers, count)) {
        if (CommandBuffer* buffer = command_buffers.find(freed)) {
          *buffer = {};
          device.pools[pool].buffers.erase(buffer);
        }
      }
    });
    device.next.FreeCommandBuffers(handle, pool, count, buffers);
  };
}

VKAPI_ATTR void VKAPI_CALL execute_commands(VkCommandBuffer handle, std::uint32_t count,
                                            const VkCommandBuffer* secondaries) {
  const PFN_vkCmdExecuteCommands execute = device_of(handle).next.CmdExecuteCommands;
  CommandBuffer* primary = find_open_buffer(handle);
  std::uint32_t passed_on = 0;
  for (std::uint32_t index = 0; index < count && primary != nullptr; ++index) {
    const CommandBuffer* secondary = command_buffers.find(secondaries[index]);
    if (secondary == nullptr || secondary->recording == nullptr) {
      continue;
    }
    if (primary->would_overwrite(*secondary->recording)) {
      if (index > passed_on) {
        execute(handle, index - passed_on, secondaries + passed_on);
        passed_on = index;
      }
      capture::without_throwing([&] { primary->copy_stamps(); });
    }
    capture::without_throwing([&] { primary->add_secondary(secondary->recording); });
  }
  execute(handle, count - passed_on, secondaries + passed_on);
}

/// Passes on a command of graphics, which is not timed.
template <auto Function, bool IsInRenderPassAfter>
constexpr auto graphics_hook = [](VkCommandBuffer handle, auto... arguments) {
  if (CommandBuffer* buffer = find_open_buffer(handle)) {
    buffer->recording->has_graphics = true;
    buffer->is_in_render_pass = IsInRenderPassAfter;
  }
  (device_of(handle).next.*Function)(handle, arguments...);
};

void install_graphics_hooks(Functions& hooks) {
  hooks.CmdBeginRenderPass = graphics_hook<&Functions::CmdBeginRenderPass, true>;
  hooks.CmdBeginRenderPass2 = graphics_hook<&Functions::CmdBeginRenderPass2, true>;
  hooks.CmdEndRenderPass = graphics_hook<&Functions::CmdEndRenderPass, false>;
  hooks.CmdEndRenderPass2 = graphics_hook<&Functions::CmdEndRenderPass2, false>;
  hooks.CmdEndRendering = graphics_hook<&Functions::CmdEndRendering, false>;
  hooks.CmdTraceRaysKHR = graphics_hook<&Functions::CmdTraceRaysKHR, false>;
  hooks.CmdTraceRaysIndirectKHR = graphics_hook<&Functions::CmdTraceRaysIndirectKHR, false>;
  hooks.CmdTraceRaysIndirect2KHR = graphics_hook<&Functions::CmdTraceRaysIndirect2KHR, false>;
  hooks.CmdBeginRendering = [](VkCommandBuffer handle, const VkRenderingInfo* info) {
    CommandBuffer* buffer = find_open_buffer(handle);
    if (buffer != nullptr && (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0) {
      capture::without_throwing([&] { buffer->before_suspending_pass(); });
    }
    graphics_hook<&Functions::CmdBeginRendering, true>(handle, info);
  };
}

}  // namespace

void install_command_buffer_hooks(Functions& hooks) {
  install_pool_hooks(hooks);
  install_graphics_hooks(hooks);
  hooks.CmdExecuteCommands = execute_commands;
  hooks.BeginCommandBuffer = [](VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
    CommandBuffer* buffer = command_buffers.find(handle);
    const VkResult result = device_of(handle).next.BeginCommandBuffer(handle, info);
    if (buffer != nullptr && buffer->device != nullptr) {
      buffer->is_being_recorded = false;
      if (result == VK_SUCCESS) {
        capture::without_throwing([&] { buffer->begin(info->flags); });
      }
    }
    return result;
  };
  hooks.EndCommandBuffer = [](VkCommandBuffer handle) {
    if (CommandBuffer* buffer = find_open_buffer(handle)) {
      buffer->is_being_recorded = false;
      capture::without_throwing([&] { buffer->end(); });
    }
    return device_of(handle).next.EndCommandBuffer(handle);
  };
}

}  // namespace kernlap::vulkan_agent
