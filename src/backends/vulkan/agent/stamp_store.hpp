// Lends out a device's timestamp queries, and mapped memory into which they can be copied.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/vulkan/agent/functions.hpp"
#include "capture/spin_lock.hpp"

namespace kernlap::vulkan_agent {

struct Device;

/// Queries and memory are lent in blocks of this many stamps.
inline constexpr std::uint32_t block_stamps = 128;
/// Stands for a stamp that the device has not written.
inline constexpr std::uint64_t unwritten = ~std::uint64_t{0};

struct QueryBlock {
  VkQueryPool pool = VK_NULL_HANDLE;
  std::uint32_t first = 0;
};

struct MemoryBlock {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  std::uint64_t* stamps = nullptr;  ///< where the host sees it
};

/// Any thread may use it. It grows to what the program's command buffers hold at one time.
class StampStore {
 public:
  explicit StampStore(Device& device) : device_(device) {}
  StampStore(const StampStore&) = delete;
  StampStore& operator=(const StampStore&) = delete;

  // These two give nothing, and warn, if the driver refuses.
  std::optional<QueryBlock> take_queries();
  std::optional<MemoryBlock> take_memory();

  // The device must have finished with what is given back. These two never throw.
  void give_back(const QueryBlock& block);
  void give_back(const MemoryBlock& block);

  /// Call it just before the device is destroyed.
  void destroy();

 private:
  bool add_pool();
  bool add_buffer();

  Device& device_;
  capture::SpinLock lock_;
  std::vector<QueryBlock> free_queries_;
  std::vector<MemoryBlock> free_memory_;
  std::vector<VkQueryPool> pools_;
  std::vector<VkBuffer> buffers_;
  std::vector<VkDeviceMemory> allocations_;
};

}  // namespace kernlap::vulkan_agent
