// The set-up that every scenario of vulkan_program needs, so that each can be short.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace vulkan_tests {

/// The number in an argument NAME=NUMBER of the program.
std::uint32_t option(const std::string& name, std::uint32_t otherwise = 0);
/// Prints a result that is no success, and ends the program with 1.
void check(VkResult result);

// spin.comp, compiled in four ways.
std::span<const std::uint32_t> stripped_code();
std::span<const std::uint32_t> code_with_function_names();
std::span<const std::uint32_t> code_with_file_name();
std::span<const std::uint32_t> code_with_entry_point_scale();

struct Buffer {
  static constexpr VkDeviceSize bytes = 4096;

  VkBuffer handle = VK_NULL_HANDLE;
  std::uint32_t* words = nullptr;  ///< null for one in the device's own memory
};

struct PipelineOptions {
  std::span<const std::uint32_t> code = stripped_code();
  const char* name = nullptr;
  const char* module_name = nullptr;
  const char* entry_point = "main";
  std::uint32_t group_size = 64;
  std::uint32_t increment = 1;
};

struct Batch {
  std::vector<VkCommandBuffer> buffers;
  std::uint64_t awaited_value = 0;  ///< of Gpu::timeline; 0 for none
  std::uint64_t signalled_value = 0;
  VkFence fence = VK_NULL_HANDLE;
  std::uint32_t family = 0;
};

using Recorder = std::function<void(VkCommandBuffer commands)>;

/// An instance and a device, with one queue of each family. The option `minor` picks the version of
/// Vulkan. It destroys all that it has made, and prints how many dispatches the device counted.
class Gpu {
 public:
  Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  template <class Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
  }
  /// Has `destroy` called on the object before the device is destroyed.
  template <class Handle>
  Handle keep(Handle object, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    clean_ups_.emplace_back([=, this] { destroy(device, object, nullptr); });
    return object;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, bool is_on_host);
  Buffer make_buffer(bool is_on_host);
  VkPipeline make_pipeline(const PipelineOptions& options);
  VkFence make_fence();
  VkQueryPool make_stamps(std::uint32_t count);
  VkCommandPool make_pool(std::uint32_t family = 0);
  [[nodiscard]] VkCommandBuffer allocate_commands(
      VkCommandPool from, VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY) const;
  /// A new primary command buffer for the first queue.
  [[nodiscard]] VkCommandBuffer record(const Recorder& recorder, VkFlags usage = 0) const;

  void bind(VkCommandBuffer commands, VkPipeline pipeline, std::uint32_t rounds = 1) const;
  /// Binds, dispatches so many groups, and adds a barrier.
  void dispatch(VkCommandBuffer commands, VkPipeline pipeline, std::uint32_t groups = 1,
                std::uint32_t rounds = 1) const;
  void submit(const Batch& batch) const;
  /// Submits to the first queue, and waits for it.
  void run(VkCommandBuffer commands) const;
  void signal(std::uint64_t value) const;
  void wait_for(std::uint64_t value) const;

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  std::vector<VkQueueFamilyProperties> families;
  VkDevice device = VK_NULL_HANDLE;
  std::vector<VkQueue> queues;  ///< by family
  VkCommandPool pool = VK_NULL_HANDLE;
  VkSemaphore timeline = VK_NULL_HANDLE;  ///< from Vulkan 1.2 on
  VkPipelineLayout layout = VK_NULL_HANDLE;

 private:
  void open_instance();
  void open_device();
  void set_up_counters();
  void set_name(VkObjectType type, void* object, const char* name) const;

  std::uint32_t minor_version_ = option("minor", 3);
  std::vector<std::function<void()>> clean_ups_;
  Buffer counters_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

/// Records a command buffer anew.
void fill(VkCommandBuffer commands, const Recorder& recorder, VkFlags usage = 0);
/// Makes all later commands, and the host, wait for all earlier ones.
void barrier(VkCommandBuffer commands);

}  // namespace vulkan_tests
