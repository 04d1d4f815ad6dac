// Follows each run of a command buffer until its stamps can be read, and records them.
//
// Nothing here waits for the device. A run has ended when all its stamps are there, so the layer
// needs no fence to know it. Stamps are looked for after each of the program's waits, before a
// command buffer is submitted again, and every 50 ms on a thread of the layer's own.
#pragma once

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {

// A run goes through these in turn. They throw only for want of memory.

/// Call it before the driver gets the command buffer. It reads the stamps of the buffer's last run,
/// and makes them ready to be written again.
void prepare_execution(Queue& queue, Execution& execution);
/// Call one of these two after the driver has taken or refused it.
void start_execution(Queue& queue, Execution execution);
void cancel_execution(Queue& queue, const Execution& execution);

/// Records the runs that have ended.
void harvest(Device& device);
/// For a device that is lost or about to be destroyed: records every run, with the times it has.
void harvest_for_the_last_time(Device& device, bool is_lost);

/// Records what has ended if `result` is a success, and everything if the device is lost.
inline void harvest_after(Device& device, VkResult result) {
  if (result == VK_SUCCESS) {
    harvest(device);
  } else if (result == VK_ERROR_DEVICE_LOST) {
    harvest_for_the_last_time(device, /*is_lost=*/true);
  }
}

/// Whether a run that was submitted between the two ticks has yet to be recorded.
bool has_pending_between(Device& device, record::Ticks from, record::Ticks to);

}  // namespace kernlap::vulkan_agent
