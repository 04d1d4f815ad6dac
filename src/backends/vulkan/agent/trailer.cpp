#include "backends/vulkan/agent/trailer.hpp"

#include <algorithm>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {

std::shared_ptr<Trailer> Trailers::reuse_oldest(Device& device) {
  if (trailers_.empty() || trailers_.front().use_count() != 1) {
    return nullptr;
  }
  std::shared_ptr<Trailer> oldest = trailers_.front();
  if (oldest->is_submitted &&
      (device.next.GetFenceStatus(device.handle, oldest->fence) != VK_SUCCESS ||
       device.next.ResetFences(device.handle, 1, &oldest->fence) != VK_SUCCESS)) {
    return nullptr;
  }
  oldest->is_submitted = false;
  trailers_.push_back(oldest);
  trailers_.pop_front();
  return oldest;
}

std::shared_ptr<Trailer> Trailers::make(Queue& queue) {
  const Device& device = queue.device;
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = queue.family};
  if (pool_ == VK_NULL_HANDLE &&
      device.next.CreateCommandPool(device.handle, &pool_info, nullptr, &pool_) != VK_SUCCESS) {
    pool_ = VK_NULL_HANDLE;
    return nullptr;
  }
  auto trailer = std::make_shared<Trailer>();
  const VkCommandBufferAllocateInfo buffer_info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool_,
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  if (device.next.AllocateCommandBuffers(device.handle, &buffer_info, &trailer->commands) !=
      VK_SUCCESS) {
    return nullptr;
  }
  const VkFenceCreateInfo fence_info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  if (device.set_loader_data(device.handle, trailer->commands) != VK_SUCCESS ||
      device.next.CreateFence(device.handle, &fence_info, nullptr, &trailer->fence) != VK_SUCCESS) {
    device.next.FreeCommandBuffers(device.handle, pool_, 1, &trailer->commands);
    return nullptr;
  }
  return trailers_.emplace_back(std::move(trailer));
}

std::shared_ptr<Trailer> Trailers::record_for(Queue& queue, const Recording& recording) {
  Device& device = queue.device;
  std::shared_ptr<Trailer> trailer = reuse_oldest(device);
  if (trailer == nullptr) {
    trailer = make(queue);
  }
  if (trailer == nullptr) {
    return nullptr;
  }
  while (trailer->copies.size() < recording.segments.size()) {
    const std::optional<MemoryBlock> block = device.stamps.take_memory();
    if (!block) {
      return nullptr;
    }
    trailer->copies.push_back(*block);
  }

  const VkCommandBufferBeginInfo once{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  if (device.next.BeginCommandBuffer(trailer->commands, &once) != VK_SUCCESS) {
    return nullptr;
  }
  for (std::size_t index = 0; index < recording.segments.size(); ++index) {
    if (const Segment& segment = recording.segments[index]; segment.awaits_copy()) {
      std::fill_n(trailer->copies[index].stamps, segment.used, unwritten);
      record_copy(device, trailer->commands, segment, trailer->copies[index]);
    }
  }
  finish_copies(device, trailer->commands);
  return device.next.EndCommandBuffer(trailer->commands) == VK_SUCCESS ? trailer : nullptr;
}

void Trailers::submit_fence(Queue& queue, Trailer& trailer) {
  // If this fails, the fence is never signalled, and so the trailer is never used again.
  trailer.is_submitted = true;
  queue.device.next.QueueSubmit(queue.handle, 0, nullptr, trailer.fence);
}

void Trailers::destroy(Device& device) {
  // The program's work has ended, so a fence behind it is signalled at once.
  constexpr std::uint64_t longest_wait_ns = 100'000'000;
  for (const std::shared_ptr<Trailer>& trailer : trailers_) {
    if (trailer->is_submitted) {
      device.next.WaitForFences(device.handle, 1, &trailer->fence, VK_TRUE, longest_wait_ns);
    }
    device.next.DestroyFence(device.handle, trailer->fence, nullptr);
  }
  if (pool_ != VK_NULL_HANDLE) {
    device.next.DestroyCommandPool(device.handle, pool_, nullptr);
  }
}

}  // namespace kernlap::vulkan_agent
