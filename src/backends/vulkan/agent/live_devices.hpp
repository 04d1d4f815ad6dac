// The list of the program's devices, and the thread that looks for their stamps.
#pragma once

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {

/// Call it once, before the first device is made.
void set_up_live_devices();

/// Lets device_of() find the device. It throws for want of memory.
void add_live_device(Device& device);
/// Afterwards no thread of the layer's touches the device.
void remove_live_device(Device& device);

/// Starts the thread unless it is running. It ends with the last device.
void keep_polling();
void harvest_every_device();

}  // namespace kernlap::vulkan_agent
