// Markers and timers for Vulkan. They work through kernlap's layer, so call
// kernlap::capture_kernels() before vkCreateInstance, or start the program with `kernlap run`.
#pragma once

#include "kernlap/recorder.hpp"
#include "kernlap/timer.hpp"

namespace kernlap::vulkan {

/// A VkCommandBuffer.
using CommandBuffer = VkCommandBuffer_T*;

/// Records a marker after all earlier commands. The buffer must be in the recording state, and
/// outside a render pass. It adds no barrier, and does not block.
///
/// To wait for the marker, or to measure it, before its buffer was submitted throws Error. If the
/// buffer is submitted again, the marker stands for the latest run. Markers of one VkDevice can be
/// measured against each other, also across command buffers.
KERNLAP_API Marker mark(CommandBuffer commands);

/// Records a marker at each start and stop. Read it after the buffer was submitted.
class KERNLAP_API Timer : public kernlap::Timer {
 public:
  explicit Timer(CommandBuffer commands, std::string label = "timer");
};

}  // namespace kernlap::vulkan
