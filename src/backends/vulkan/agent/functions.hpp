// The functions of a device that the layer calls or intercepts.
#pragma once

#include <vulkan/vulkan_core.h>

#include "backends/vulkan/agent/shader_objects.hpp"

// Each entry is a function, and the suffix that it had as part of an extension, if it was in one.
#define KERNLAP_VULKAN_FUNCTIONS(ENTRY)    \
  ENTRY(AllocateCommandBuffers, "")        \
  ENTRY(AllocateMemory, "")                \
  ENTRY(BeginCommandBuffer, "")            \
  ENTRY(BindBufferMemory, "")              \
  ENTRY(BindBufferMemory2, "KHR")          \
  ENTRY(CmdBeginDebugUtilsLabelEXT, "")    \
  ENTRY(CmdBeginRenderPass, "")            \
  ENTRY(CmdBeginRenderPass2, "KHR")        \
  ENTRY(CmdBeginRendering, "KHR")          \
  ENTRY(CmdBindPipeline, "")               \
  ENTRY(CmdBindShadersEXT, "")             \
  ENTRY(CmdBlitImage, "")                  \
  ENTRY(CmdBlitImage2, "KHR")              \
  ENTRY(CmdClearColorImage, "")            \
  ENTRY(CmdCopyBuffer, "")                 \
  ENTRY(CmdCopyBuffer2, "KHR")             \
  ENTRY(CmdCopyBufferToImage, "")          \
  ENTRY(CmdCopyBufferToImage2, "KHR")      \
  ENTRY(CmdCopyImage, "")                  \
  ENTRY(CmdCopyImage2, "KHR")              \
  ENTRY(CmdCopyImageToBuffer, "")          \
  ENTRY(CmdCopyImageToBuffer2, "KHR")      \
  ENTRY(CmdCopyQueryPoolResults, "")       \
  ENTRY(CmdDebugMarkerBeginEXT, "")        \
  ENTRY(CmdDebugMarkerEndEXT, "")          \
  ENTRY(CmdDispatch, "")                   \
  ENTRY(CmdDispatchBase, "KHR")            \
  ENTRY(CmdDispatchIndirect, "")           \
  ENTRY(CmdEndDebugUtilsLabelEXT, "")      \
  ENTRY(CmdEndRenderPass, "")              \
  ENTRY(CmdEndRenderPass2, "KHR")          \
  ENTRY(CmdEndRendering, "KHR")            \
  ENTRY(CmdExecuteCommands, "")            \
  ENTRY(CmdFillBuffer, "")                 \
  ENTRY(CmdPipelineBarrier, "")            \
  ENTRY(CmdPipelineBarrier2, "KHR")        \
  ENTRY(CmdResetQueryPool, "")             \
  ENTRY(CmdTraceRaysIndirect2KHR, "")      \
  ENTRY(CmdTraceRaysIndirectKHR, "")       \
  ENTRY(CmdTraceRaysKHR, "")               \
  ENTRY(CmdUpdateBuffer, "")               \
  ENTRY(CmdWriteTimestamp, "")             \
  ENTRY(CreateBuffer, "")                  \
  ENTRY(CreateCommandPool, "")             \
  ENTRY(CreateComputePipelines, "")        \
  ENTRY(CreateFence, "")                   \
  ENTRY(CreateGraphicsPipelines, "")       \
  ENTRY(CreateQueryPool, "")               \
  ENTRY(CreateShaderModule, "")            \
  ENTRY(CreateShadersEXT, "")              \
  ENTRY(DebugMarkerSetObjectNameEXT, "")   \
  ENTRY(DestroyBuffer, "")                 \
  ENTRY(DestroyCommandPool, "")            \
  ENTRY(DestroyDevice, "")                 \
  ENTRY(DestroyFence, "")                  \
  ENTRY(DestroyQueryPool, "")              \
  ENTRY(DestroySemaphore, "")              \
  ENTRY(DestroyShaderModule, "")           \
  ENTRY(DeviceWaitIdle, "")                \
  ENTRY(EndCommandBuffer, "")              \
  ENTRY(FreeCommandBuffers, "")            \
  ENTRY(FreeMemory, "")                    \
  ENTRY(GetBufferMemoryRequirements, "")   \
  ENTRY(GetDeviceQueue, "")                \
  ENTRY(GetDeviceQueue2, "")               \
  ENTRY(GetFenceStatus, "")                \
  ENTRY(GetQueryPoolResults, "")           \
  ENTRY(GetSemaphoreCounterValue, "KHR")   \
  ENTRY(MapMemory, "")                     \
  ENTRY(QueueBeginDebugUtilsLabelEXT, "")  \
  ENTRY(QueueEndDebugUtilsLabelEXT, "")    \
  ENTRY(QueueInsertDebugUtilsLabelEXT, "") \
  ENTRY(QueueSubmit, "")                   \
  ENTRY(QueueSubmit2, "KHR")               \
  ENTRY(QueueWaitIdle, "")                 \
  ENTRY(ResetFences, "")                   \
  ENTRY(ResetQueryPool, "EXT")             \
  ENTRY(SetDebugUtilsObjectNameEXT, "")    \
  ENTRY(WaitForFences, "")                 \
  ENTRY(WaitSemaphores, "KHR")

namespace kernlap::vulkan_agent {

/// One such table holds the layer's hooks, and each device has one for the next layer down.
struct Functions {
#define KERNLAP_MEMBER(name, suffix) PFN_vk##name name = nullptr;
  KERNLAP_VULKAN_FUNCTIONS(KERNLAP_MEMBER)
#undef KERNLAP_MEMBER
};

// Each of these stands in the file of its name.
void install_command_buffer_hooks(Functions& hooks);
void install_command_hooks(Functions& hooks);
void install_device_hooks(Functions& hooks);
void install_label_hooks(Functions& hooks);
void install_memory_hooks(Functions& hooks);
void install_pipeline_hooks(Functions& hooks);
void install_submit_hooks(Functions& hooks);
void install_wait_hooks(Functions& hooks);

/// The first structure of a type in a `pNext` chain, or null.
template <class Structure>
const Structure* find_in_chain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) {
    link = link->pNext;
  }
  return reinterpret_cast<const Structure*>(link);
}

}  // namespace kernlap::vulkan_agent
