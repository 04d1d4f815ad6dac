#include "gpu.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace vulkan_tests {
namespace {

// The build makes these files from spin.comp.
#include "spin_with_entry_point.h"
#include "spin_with_file_name.h"
#include "spin_with_function_names.h"
#include "spin_without_names.h"

}  // namespace

std::span<const std::uint32_t> stripped_code() {
  return spin_without_names;
}
std::span<const std::uint32_t> code_with_function_names() {
  return spin_with_function_names;
}
std::span<const std::uint32_t> code_with_file_name() {
  return spin_with_file_name;
}
std::span<const std::uint32_t> code_with_entry_point_scale() {
  return spin_with_entry_point;
}

void check(VkResult result) {
  if (result != VK_SUCCESS) {
    std::printf("result %d\n", result);
    std::exit(1);
  }
}

Gpu::Gpu() {
  open_instance();
  open_device();
  pool = make_pool();
  set_up_counters();
  if (minor_version_ >= 2) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    check(vkCreateSemaphore(device, &info, nullptr, &timeline));
    keep(timeline, vkDestroySemaphore);
  }
}

Gpu::~Gpu() {
  check(vkDeviceWaitIdle(device));
  std::printf("the device counted %u\n", counters_.words[0]);
  std::for_each(clean_ups_.rbegin(), clean_ups_.rend(), [](const auto& clean_up) { clean_up(); });
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

void Gpu::open_instance() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_MAKE_API_VERSION(0, 1, minor_version_, 0)};
  const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  check(vkCreateInstance(&info, nullptr, &instance));
  std::array<VkPhysicalDevice, 32> devices{};
  std::uint32_t count = devices.size();
  check(vkEnumeratePhysicalDevices(instance, &count, devices.data()));
  // The last device is taken only if no real GPU comes before it.
  for (VkPhysicalDevice candidate : std::span(devices).first(count)) {
    physical = candidate;
    vkGetPhysicalDeviceProperties(physical, &properties);
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
      break;
    }
  }
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  families.resize(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  // Families for video and the like come last, and need extensions.
  const auto is_special = [](const VkQueueFamilyProperties& family) {
    constexpr VkFlags usual = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT |
                              VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT;
    return (family.queueFlags & ~usual) != 0;
  };
  families.erase(std::ranges::find_if(families, is_special), families.end());
}

void Gpu::open_device() {
  const float priority = 1;
  std::vector<VkDeviceQueueCreateInfo> queue_infos;
  queue_infos.reserve(families.size());
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    queue_infos.push_back(
        {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority});
  }
  // These lie in memory that nobody can write, as a program's may.
  static constexpr VkPhysicalDeviceVulkan12Features features_12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = VK_TRUE};
  VkPhysicalDeviceVulkan13Features features_13{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
      .pNext = const_cast<VkPhysicalDeviceVulkan12Features*>(&features_12),
      .synchronization2 = VK_TRUE,
      .dynamicRendering = VK_TRUE};
  const VkBaseOutStructure unknown{VK_STRUCTURE_TYPE_MAX_ENUM,
                                   reinterpret_cast<VkBaseOutStructure*>(&features_13)};
  const char* const unknown_extension = "VK_NOBODY_unknown";
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = minor_version_ >= 3 ? &features_13 : nullptr,
                          .queueCreateInfoCount = static_cast<std::uint32_t>(queue_infos.size()),
                          .pQueueCreateInfos = queue_infos.data(),
                          .enabledExtensionCount = option("unknown_extension"),
                          .ppEnabledExtensionNames = &unknown_extension};
  if (option("unknown_structure") != 0) {
    info.pNext = &unknown;
  }
  check(vkCreateDevice(physical, &info, nullptr, &device));
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    vkGetDeviceQueue(device, family, 0, &queues.emplace_back());
  }
}

void Gpu::set_up_counters() {
  counters_ = make_buffer(true);
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                             VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding};
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  check(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));
  keep(set_layout, vkDestroyDescriptorSetLayout);

  const VkPushConstantRange rounds{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(std::uint32_t)};
  const VkPipelineLayoutCreateInfo layout_info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &rounds};
  check(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));
  keep(layout, vkDestroyPipelineLayout);

  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  const VkDescriptorPoolCreateInfo pool_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
  VkDescriptorPool sets = VK_NULL_HANDLE;
  check(vkCreateDescriptorPool(device, &pool_info, nullptr, &sets));
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               nullptr, keep(sets, vkDestroyDescriptorPool), 1,
                                               &set_layout};
  check(vkAllocateDescriptorSets(device, &allocation, &set_));
  const VkDescriptorBufferInfo whole{counters_.handle, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set_,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = &whole};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
}

VkDeviceMemory Gpu::allocate(const VkMemoryRequirements& needs, bool is_on_host) {
  VkPhysicalDeviceMemoryProperties memories{};
  vkGetPhysicalDeviceMemoryProperties(physical, &memories);
  const VkFlags wanted =
      is_on_host ? VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  std::uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (memories.memoryTypes[type].propertyFlags & wanted) == 0) {
    ++type;
  }
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                  type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  check(vkAllocateMemory(device, &info, nullptr, &memory));
  return keep(memory, vkFreeMemory);
}

Buffer Gpu::make_buffer(bool is_on_host) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = Buffer::bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  Buffer buffer;
  check(vkCreateBuffer(device, &info, nullptr, &buffer.handle));
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkDeviceMemory memory = allocate(needs, is_on_host);
  check(vkBindBufferMemory(device, keep(buffer.handle, vkDestroyBuffer), memory, 0));
  if (is_on_host) {
    check(
        vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&buffer.words)));
    std::fill_n(buffer.words, Buffer::bytes / 4, 0);
  }
  return buffer;
}

void Gpu::set_name(VkObjectType type, void* object, const char* name) const {
  if (name != nullptr) {
    const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                             nullptr, type, reinterpret_cast<std::uint64_t>(object),
                                             name};
    check(find<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT")(device, &info));
  }
}

VkPipeline Gpu::make_pipeline(const PipelineOptions& options) {
  const VkShaderModuleCreateInfo module_info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr,
                                             0, options.code.size_bytes(), options.code.data()};
  VkShaderModule module = VK_NULL_HANDLE;
  check(vkCreateShaderModule(device, &module_info, nullptr, &module));
  set_name(VK_OBJECT_TYPE_SHADER_MODULE, module, options.module_name);

  const std::array<VkSpecializationMapEntry, 2> entries{{{0, 0, 4}, {1, 4, 4}}};
  const std::array values{options.group_size, options.increment};
  const VkSpecializationInfo constants{2, entries.data(), sizeof values, values.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = minor_version_ >= 1 ? VkFlags{VK_PIPELINE_CREATE_DISPATCH_BASE_BIT} : 0,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                VK_SHADER_STAGE_COMPUTE_BIT, module, options.entry_point, &constants},
      .layout = layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  vkDestroyShaderModule(device, module, nullptr);
  set_name(VK_OBJECT_TYPE_PIPELINE, pipeline, options.name);
  return keep(pipeline, vkDestroyPipeline);
}

VkFence Gpu::make_fence() {
  const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence = VK_NULL_HANDLE;
  check(vkCreateFence(device, &info, nullptr, &fence));
  return keep(fence, vkDestroyFence);
}

VkQueryPool Gpu::make_stamps(std::uint32_t count) {
  const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                   VK_QUERY_TYPE_TIMESTAMP, count};
  VkQueryPool stamps = VK_NULL_HANDLE;
  check(vkCreateQueryPool(device, &info, nullptr, &stamps));
  return keep(stamps, vkDestroyQueryPool);
}

VkCommandPool Gpu::make_pool(std::uint32_t family) {
  const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
  VkCommandPool made = VK_NULL_HANDLE;
  check(vkCreateCommandPool(device, &info, nullptr, &made));
  return keep(made, vkDestroyCommandPool);
}

VkCommandBuffer Gpu::allocate_commands(VkCommandPool from, VkCommandBufferLevel level) const {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         from, level, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &commands));
  return commands;
}

VkCommandBuffer Gpu::record(const Recorder& recorder, VkFlags usage) const {
  VkCommandBuffer commands = allocate_commands(pool);
  fill(commands, recorder, usage);
  return commands;
}

void Gpu::bind(VkCommandBuffer commands, VkPipeline pipeline, std::uint32_t rounds) const {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set_, 0,
                          nullptr);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof rounds, &rounds);
}

void Gpu::dispatch(VkCommandBuffer commands, VkPipeline pipeline, std::uint32_t groups,
                   std::uint32_t rounds) const {
  bind(commands, pipeline, rounds);
  vkCmdDispatch(commands, groups, 1, 1);
  barrier(commands);
}

void Gpu::submit(const Batch& batch) const {
  const std::uint32_t waits = batch.awaited_value != 0 ? 1 : 0;
  const std::uint32_t signals = batch.signalled_value != 0 ? 1 : 0;
  const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             nullptr,
                                             waits,
                                             &batch.awaited_value,
                                             signals,
                                             &batch.signalled_value};
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = waits + signals != 0 ? &values : nullptr,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &timeline,
                          .pWaitDstStageMask = &stage,
                          .commandBufferCount = static_cast<std::uint32_t>(batch.buffers.size()),
                          .pCommandBuffers = batch.buffers.data(),
                          .signalSemaphoreCount = signals,
                          .pSignalSemaphores = &timeline};
  check(vkQueueSubmit(queues[batch.family], 1, &info, batch.fence));
}

void Gpu::run(VkCommandBuffer commands) const {
  submit({{commands}});
  check(vkQueueWaitIdle(queues[0]));
}

void Gpu::signal(std::uint64_t value) const {
  const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline,
                                   value};
  check(vkSignalSemaphore(device, &info));
}

void Gpu::wait_for(std::uint64_t value) const {
  const VkSemaphoreWaitInfo info{
      VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
  check(vkWaitSemaphores(device, &info, UINT64_MAX));
}

void fill(VkCommandBuffer commands, const Recorder& recorder, VkFlags usage) {
  const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage,
                                      &nothing};
  check(vkBeginCommandBuffer(commands, &info));
  recorder(commands);
  check(vkEndCommandBuffer(commands));
}

void barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                               VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &memory, 0, nullptr, 0, nullptr);
}

}  // namespace vulkan_tests
