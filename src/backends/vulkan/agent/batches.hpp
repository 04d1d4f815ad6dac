// Gives the batches of vkQueueSubmit and of vkQueueSubmit2 one face.
#pragma once

#include <span>
#include <vector>

#include "backends/vulkan/agent/command_kind.hpp"
#include "backends/vulkan/agent/functions.hpp"

namespace kernlap::vulkan_agent {

template <class Info>
struct Batch;

template <>
struct Batch<VkSubmitInfo> {
  static constexpr SubmitFunction function = SubmitFunction::submit;
  static constexpr const char* function_name = "vkQueueSubmit";
  static constexpr auto submit = &Functions::QueueSubmit;
  using Buffer = VkCommandBuffer;

  static std::span<const Buffer> buffers(const VkSubmitInfo& batch) {
    return {batch.pCommandBuffers, batch.commandBufferCount};
  }
  static void set_buffers(VkSubmitInfo& batch, std::span<const Buffer> buffers) {
    batch.pCommandBuffers = buffers.data();
    batch.commandBufferCount = static_cast<std::uint32_t>(buffers.size());
  }
  static VkCommandBuffer handle_of(Buffer buffer) { return buffer; }
  static Buffer entry_for(VkCommandBuffer handle) { return handle; }
  /// A structure for device groups has an entry for each command buffer, so none can be added.
  static bool can_take_more_buffers(const VkSubmitInfo& batch) {
    return find_in_chain<void>(batch.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) == nullptr;
  }

  /// These two call `visit` with each semaphore and its value.
  static void for_each_wait(const VkSubmitInfo& batch, auto visit) {
    const VkTimelineSemaphoreSubmitInfo values = values_of(batch);
    for (std::uint32_t index = 0; index < batch.waitSemaphoreCount; ++index) {
      visit(batch.pWaitSemaphores[index],
            index < values.waitSemaphoreValueCount ? values.pWaitSemaphoreValues[index] : 0);
    }
  }
  static void for_each_signal(const VkSubmitInfo& batch, auto visit) {
    const VkTimelineSemaphoreSubmitInfo values = values_of(batch);
    for (std::uint32_t index = 0; index < batch.signalSemaphoreCount; ++index) {
      visit(batch.pSignalSemaphores[index],
            index < values.signalSemaphoreValueCount ? values.pSignalSemaphoreValues[index] : 0);
    }
  }

 private:
  static VkTimelineSemaphoreSubmitInfo values_of(const VkSubmitInfo& batch) {
    const auto* found = find_in_chain<VkTimelineSemaphoreSubmitInfo>(
        batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    VkTimelineSemaphoreSubmitInfo values{};
    if (found != nullptr) {
      values = *found;
    }
    // A list that no semaphore needs may be null, whatever its length.
    if (values.pWaitSemaphoreValues == nullptr) {
      values.waitSemaphoreValueCount = 0;
    }
    if (values.pSignalSemaphoreValues == nullptr) {
      values.signalSemaphoreValueCount = 0;
    }
    return values;
  }
};

template <>
struct Batch<VkSubmitInfo2> {
  static constexpr SubmitFunction function = SubmitFunction::submit2;
  static constexpr const char* function_name = "vkQueueSubmit2";
  static constexpr auto submit = &Functions::QueueSubmit2;
  using Buffer = VkCommandBufferSubmitInfo;

  static std::span<const Buffer> buffers(const VkSubmitInfo2& batch) {
    return {batch.pCommandBufferInfos, batch.commandBufferInfoCount};
  }
  static void set_buffers(VkSubmitInfo2& batch, std::span<const Buffer> buffers) {
    batch.pCommandBufferInfos = buffers.data();
    batch.commandBufferInfoCount = static_cast<std::uint32_t>(buffers.size());
  }
  static VkCommandBuffer handle_of(const Buffer& buffer) { return buffer.commandBuffer; }
  static Buffer entry_for(VkCommandBuffer handle) {
    return {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = handle};
  }
  static bool can_take_more_buffers(const VkSubmitInfo2& /*batch*/) { return true; }

  static void for_each_wait(const VkSubmitInfo2& batch, auto visit) {
    for (const auto& wait : std::span(batch.pWaitSemaphoreInfos, batch.waitSemaphoreInfoCount)) {
      visit(wait.semaphore, wait.value);
    }
  }
  static void for_each_signal(const VkSubmitInfo2& batch, auto visit) {
    for (const auto& signal :
         std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
      visit(signal.semaphore, signal.value);
    }
  }
};

}  // namespace kernlap::vulkan_agent
