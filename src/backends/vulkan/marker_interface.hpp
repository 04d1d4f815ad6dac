// How the library places markers through the layer. Only the layer knows a command buffer's device,
// and sees when the buffer is submitted.
#pragma once

#include <atomic>
#include <cstdint>

struct VkCommandBuffer_T;

namespace kernlap::vulkan {

/// The layer owns and writes it, and the library reads it.
struct MarkerState {
  enum class Progress : std::uint32_t { recorded, submitted, reached, lost };

  /// Of the latest time that its command buffer was submitted.
  std::atomic<Progress> progress = Progress::recorded;
  std::atomic<std::uint64_t> device_ns = 0;  ///< valid once it is reached
  std::uint64_t device_number = 0;           ///< differs between any two devices of a process
  const char* device_name = nullptr;
};

/// No function throws, and any thread may call them.
struct MarkerInterface {
  /// Writes a stamp after the commands so far. Null if it cannot, and `cause` then says why.
  const MarkerState* (*place)(VkCommandBuffer_T* command_buffer, const char** cause);
  void (*release)(const MarkerState* marker);
  /// Reads the stamps of the work that has ended. It does not wait for the device.
  void (*update)();
};

/// The layer exports a function of this name, which takes nothing and returns its MarkerInterface.
/// The number changes whenever this file does.
inline constexpr const char* marker_interface_symbol = "kernlap_vulkan_markers_1";

}  // namespace kernlap::vulkan
