// A command buffer that is pending twice overwrites its own stamps. So each time that such a buffer
// is submitted, one of the layer's follows it in the same batch, and copies the stamps to safety.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "backends/vulkan/agent/recording.hpp"

namespace kernlap::vulkan_agent {

struct Trailer {
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  bool is_submitted = false;        ///< with its fence, which has not been seen signalled
  std::vector<MemoryBlock> copies;  ///< one for each segment of the Recording that it follows
};

/// The trailers of one queue. Only the thread that submits to that queue may use it.
class Trailers {
 public:
  /// A trailer that copies the recording's stamps, or null if the driver refuses. It is not used
  /// again while the caller holds it, nor before its fence is signalled.
  std::shared_ptr<Trailer> record_for(Queue& queue, const Recording& recording);
  /// Call it after the batch that holds the trailer was submitted.
  static void submit_fence(Queue& queue, Trailer& trailer);
  /// Call it just before the device is destroyed.
  void destroy(Device& device);

 private:
  std::shared_ptr<Trailer> reuse_oldest(Device& device);
  std::shared_ptr<Trailer> make(Queue& queue);

  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::deque<std::shared_ptr<Trailer>> trailers_;  ///< in the order of their latest use
};

}  // namespace kernlap::vulkan_agent
