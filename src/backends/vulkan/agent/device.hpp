// What the layer knows of each of the program's devices and queues, and how a hook finds it.
#pragma once

#include <vulkan/vk_layer.h>

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backends/vulkan/agent/functions.hpp"
#include "backends/vulkan/agent/recording.hpp"
#include "backends/vulkan/agent/signals.hpp"
#include "backends/vulkan/agent/stamp_clock.hpp"
#include "backends/vulkan/agent/stamp_store.hpp"
#include "backends/vulkan/agent/trailer.hpp"
#include "capture/handle_states.hpp"
#include "capture/handle_table.hpp"
#include "capture/shield.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::vulkan_agent {

/// One run of a primary command buffer, from its submit until its stamps have been read.
struct Execution {
  std::shared_ptr<Recording> recording;
  std::shared_ptr<Trailer> trailer;
  /// The id of its first command's call; the others count up. 0 if nothing was being recorded.
  record::CallId first_call = 0;
  record::Ticks submit_tick = record::no_ticks;
  std::int64_t submit_ns = 0;
  /// The sum of Recording::clashes over it and its secondaries, from before it was submitted.
  std::uint64_t clashes_before = 0;
};

struct Queue {
  Queue(Device& owner, VkQueue queue, std::uint32_t family_index, record::Id definition)
      : device(owner), handle(queue), family(family_index), id(definition) {}

  Device& device;
  VkQueue handle;
  std::uint32_t family;
  record::Id id;

  std::deque<Execution> pending;  ///< Device::pending_lock guards it
  /// The last command so far, or 0.
  std::atomic<record::CallId> last_call = 0;

  // Vulkan lets only one thread at a time use a queue, and that guards the rest.
  Trailers trailers;
  std::vector<record::Id> open_labels;  ///< those that its command buffers have begun
  std::vector<std::uint32_t> zones;     ///< the tokens of the labels on the queue itself
};

struct ShaderModule {
  ShaderFacts facts;
  std::string debug_name;
};

struct CommandPool {
  std::uint32_t family = 0;
  bool is_protected = false;
  std::unordered_set<CommandBuffer*> buffers;
};

/// A buffer, or an allocation.
struct MemoryFacts {
  VkDeviceSize bytes = 0;
  bool is_on_host = false;
};

struct Device {
  /// Says why some commands are counted without a time.
  void warn_untimed(const char* cause) const {
    capture::without_throwing([&] {
      record::warn("vulkan_untimed",
                   "Some commands on " + name + " are counted but have no time: " + cause + ".");
    });
  }

  // These do not change once the device has been made.
  VkDevice handle = VK_NULL_HANDLE;
  Functions next;
  PFN_vkGetDeviceProcAddr next_address = nullptr;
  PFN_vkSetDeviceLoaderData set_loader_data = nullptr;
  /// The functions of extensions that only the layer has turned on.
  std::vector<std::string_view> hidden_functions;
  record::Id id = 0;
  std::uint64_t number = record::runtime->unique_number();  ///< two may share their `id`
  std::string name;
  std::vector<VkQueueFamilyProperties> families;
  VkPhysicalDeviceMemoryProperties memory{};
  bool is_cpu = false;
  bool is_lavapipe = false;
  bool is_group = false;
  bool can_take_host_route = false;

  StampStore stamps{*this};
  Signals signals;
  std::atomic<bool> has_had_dispatch = false;

  capture::SpinLock pending_lock;  ///< guards this group; it is taken before the store's own
  std::deque<Queue> queues;
  StampClock clock;
  std::vector<std::uint64_t> read_stamps;  ///< room for those of one Execution
  /// The end of the latest command, on the device's clock and as it was put on the host's.
  std::uint64_t last_end_device_ns = 0;
  std::uint64_t last_end_host_ns = 0;

  capture::SpinLock objects_lock;  ///< guards this group; the two tables may be read without it
  capture::HandleTable<Queue*> queues_by_handle;
  capture::HandleTable<const CommandKind*> kernels;  ///< by pipeline or shader object
  std::unordered_map<VkShaderModule, ShaderModule> modules;
  std::unordered_map<VkCommandPool, CommandPool> pools;
  std::unordered_map<VkDeviceMemory, MemoryFacts> allocations;
  std::unordered_map<VkBuffer, MemoryFacts> buffers;
};

inline constinit capture::HandleTable<Device*> devices_by_key;
inline constinit capture::HandleStates<CommandBuffer> command_buffers;

/// The loader puts one pointer at the start of a device and of all its queues and command buffers,
/// and another at the start of an instance and of its physical devices.
inline const void* dispatch_key(const void* handle) {
  return *static_cast<const void* const*>(handle);
}

/// Takes a device, a queue or a command buffer.
inline Device& device_of(const void* handle) {
  return *devices_by_key.find(dispatch_key(handle));
}

/// Null if there was no memory to follow the queue.
inline Queue* find_queue(VkQueue handle) {
  return device_of(handle).queues_by_handle.find(handle);
}

/// Null unless the command buffer is being recorded, and there was memory to follow it.
inline CommandBuffer* find_open_buffer(VkCommandBuffer handle) {
  CommandBuffer* buffer = command_buffers.find(handle);
  return buffer != nullptr && buffer->is_being_recorded ? buffer : nullptr;
}

/// `open` is what find_open_buffer() gave for the handle, and spares a second look-up.
inline Device& device_of(VkCommandBuffer handle, const CommandBuffer* open) {
  return open != nullptr ? *open->device : device_of(handle);
}

/// Runs `work` under the lock of the device's objects. Without memory, the work is given up.
auto with_objects(Device& device, auto work) {
  return capture::without_throwing([&] {
    const std::lock_guard guard(device.objects_lock);
    return work();
  });
}

}  // namespace kernlap::vulkan_agent
