#include "backends/vulkan/agent/stamp_store.hpp"

#include <bit>
#include <mutex>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// Some drivers allow a pool no more than 4,096 stamps.
constexpr std::uint32_t blocks_in_a_pool = 32;
/// A device allows only so many allocations, so the layer makes few and large ones.
constexpr std::uint32_t blocks_in_a_buffer = 1024;
constexpr VkDeviceSize block_bytes = block_stamps * sizeof(std::uint64_t);

/// The type of memory that the host reads fastest without having to invalidate it.
std::optional<std::uint32_t> readable_memory_type(const Device& device, std::uint32_t allowed) {
  constexpr VkFlags coherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkFlags wanted : {coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, coherent}) {
    for (std::uint32_t type = 0; type < device.memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 &&
          (device.memory.memoryTypes[type].propertyFlags & wanted) == wanted) {
        return type;
      }
    }
  }
  return std::nullopt;
}

template <class Block>
Block take_last(std::vector<Block>& blocks) {
  const Block block = blocks.back();
  blocks.pop_back();
  return block;
}

}  // namespace

std::optional<QueryBlock> StampStore::take_queries() {
  const std::lock_guard guard(lock_);
  if (free_queries_.empty() && !add_pool()) {
    device_.warn_untimed("the driver would not make a query pool for their stamps");
    return std::nullopt;
  }
  return take_last(free_queries_);
}

std::optional<MemoryBlock> StampStore::take_memory() {
  const std::lock_guard guard(lock_);
  if (free_memory_.empty() && !add_buffer()) {
    device_.warn_untimed("the driver had no memory for their stamps");
    return std::nullopt;
  }
  return take_last(free_memory_);
}

void StampStore::give_back(const QueryBlock& block) {
  const std::lock_guard guard(lock_);
  free_queries_.push_back(block);
}

void StampStore::give_back(const MemoryBlock& block) {
  const std::lock_guard guard(lock_);
  free_memory_.push_back(block);
}

bool StampStore::add_pool() {
  // With room for every block that exists, giving one back cannot fail.
  free_queries_.reserve(std::bit_ceil(pools_.size() + 1) * blocks_in_a_pool);
  pools_.reserve(std::bit_ceil(pools_.size() + 1));
  const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                   .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                   .queryCount = blocks_in_a_pool * block_stamps};
  VkQueryPool pool = VK_NULL_HANDLE;
  if (device_.next.CreateQueryPool(device_.handle, &info, nullptr, &pool) != VK_SUCCESS) {
    return false;
  }
  pools_.push_back(pool);
  for (std::uint32_t block = 0; block < blocks_in_a_pool; ++block) {
    free_queries_.push_back({pool, block * block_stamps});
  }
  return true;
}

bool StampStore::add_buffer() {
  const std::size_t room = std::bit_ceil(buffers_.size() + 1);
  free_memory_.reserve(room * blocks_in_a_buffer);
  buffers_.reserve(room);
  allocations_.reserve(room);

  const Functions& next = device_.next;
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = blocks_in_a_buffer * block_bytes,
                                .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  if (next.CreateBuffer(device_.handle, &info, nullptr, &buffer) != VK_SUCCESS) {
    return false;
  }
  VkMemoryRequirements needs{};
  next.GetBufferMemoryRequirements(device_.handle, buffer, &needs);
  const std::optional<std::uint32_t> type = readable_memory_type(device_, needs.memoryTypeBits);
  const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = needs.size,
                                        .memoryTypeIndex = type.value_or(0)};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  void* mapped = nullptr;
  const bool is_allocated =
      type && next.AllocateMemory(device_.handle, &allocation, nullptr, &memory) == VK_SUCCESS;
  if (!is_allocated || next.BindBufferMemory(device_.handle, buffer, memory, 0) != VK_SUCCESS ||
      next.MapMemory(device_.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
    next.DestroyBuffer(device_.handle, buffer, nullptr);
    if (is_allocated) {
      next.FreeMemory(device_.handle, memory, nullptr);
    }
    return false;
  }
  buffers_.push_back(buffer);
  allocations_.push_back(memory);
  for (std::size_t block = 0; block < blocks_in_a_buffer; ++block) {
    free_memory_.push_back({buffer, block * block_bytes,
                            static_cast<std::uint64_t*>(mapped) + (block * block_stamps)});
  }
  return true;
}

void StampStore::destroy() {
  for (VkQueryPool pool : pools_) {
    device_.next.DestroyQueryPool(device_.handle, pool, nullptr);
  }
  for (VkBuffer buffer : buffers_) {
    device_.next.DestroyBuffer(device_.handle, buffer, nullptr);
  }
  for (VkDeviceMemory memory : allocations_) {
    device_.next.FreeMemory(device_.handle, memory, nullptr);
  }
}

}  // namespace kernlap::vulkan_agent
