// A Vulkan driver that runs no shader. It stands for a GPU with a family for everything, one for
// compute and one for transfers, and keeps to what the specification says of queries: where the
// layer breaks a rule of theirs, it aborts. It is for one thread of a program at a time.
//
// A dispatch takes a microsecond for each group, and a transfer one. Commands with no barrier
// between them start together. A submit returns when its work has ended, unless that waits for a
// semaphore. The variable SCRIPTED holds settings, as NAME=NUMBER with commas between:
//
//   period_ps      the length of a tick in picoseconds; 1000
//   bits           the valid bits of a stamp; 64
//   transfer_bits  the same for the family of transfers
//   wrap_after_us  when the counter first wraps, counted from the first submit
//   calibration    0 for none, 1 for a right one, 2 for one that is a minute off; 1
//   lose_at        the number of the submit during which the device is lost
//   no_query_pool  no query pool can be made
//   no_additions   a device cannot be made with any extension
//   instant        work takes no time, which makes this a null driver
//   late_barriers  a barrier holds back the next work, but not the start stamp before it
//   count_calls    prints how many barriers, submits and waits the device got
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "backends/vulkan/agent/functions.hpp"
#include "drivers/scripted_settings.hpp"

namespace {

using kernlap::vulkan_agent::find_in_chain;

const auto period_ps = static_cast<std::uint64_t>(scripted::setting("period_ps", 1000));
const auto valid_bits = static_cast<std::uint32_t>(scripted::setting("bits", 64));
const auto calibration = scripted::setting("calibration", 1);
const auto lose_at = scripted::setting("lose_at", 0);
const bool is_instant = scripted::setting("instant", 0) != 0;
const bool has_late_barriers = scripted::setting("late_barriers", 0) != 0;
constexpr std::uint32_t transfer_family = 2;

struct Dispatchable {
  std::uintptr_t loader_data = ICD_LOADER_MAGIC;
};

struct QueryPool {
  enum class State : std::uint8_t { unknown, reset, written };
  std::vector<State> states;
  std::vector<std::uint64_t> stamps;
};

struct ScriptedBuffer {
  VkDeviceSize bytes = 0;
  std::byte* memory = nullptr;
};

struct CommandList;

struct Step {
  enum class Type : std::uint8_t { work, barrier, start_stamp, end_stamp, reset, copy, secondary };
  Type type;
  std::uint32_t first = 0;
  std::uint32_t count = 0;  ///< of queries, or of microseconds
  QueryPool* pool = nullptr;
  void* target = nullptr;  ///< where a copy goes, or the secondary CommandList
};

struct CommandList : Dispatchable {
  std::uint32_t family = 0;
  std::vector<Step> steps;
};

struct ScriptedPool {
  std::uint32_t family = 0;
  std::deque<CommandList> lists;
};

/// A fence or a semaphore.
struct Counter {
  std::uint64_t value = 0;
};

struct QueuedBatch {
  std::vector<CommandList*> lists;
  std::pair<Counter*, std::uint64_t> wait;
  std::vector<std::pair<Counter*, std::uint64_t>> signals;
};

struct ScriptedDevice : Dispatchable {
  Dispatchable queues[3];
  bool has_host_reset = false;
  bool has_calibration = false;
};

// All devices share one engine.
std::mutex engine_mutex;
std::deque<QueuedBatch> backlog;
std::int64_t next_start_ns = 0;
std::int64_t start_stamp_ns = 0;
std::int64_t last_end_ns = 0;
long submit_count = 0;
long barrier_count = 0;
long wait_count = 0;
bool is_lost = false;

template <class Object>
Object& as(auto handle) {
  return *reinterpret_cast<Object*>(handle);
}

template <class Handle>
VkResult make(Handle* handle, auto object) {
  *handle = reinterpret_cast<Handle>(new auto(std::move(object)));
  return VK_SUCCESS;
}

void require(bool holds, const char* rule) {
  if (!holds) {
    std::fprintf(stderr, "scripted Vulkan: %s\n", rule);
    std::abort();
  }
}

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::uint64_t stamp_at(std::int64_t host_ns) {
  static const std::int64_t wrap_ns =
      host_ns + (1000 * scripted::setting("wrap_after_us", -5'000'000));
  const auto ticks = (host_ns - wrap_ns) * 1000 / static_cast<std::int64_t>(period_ps);
  return static_cast<std::uint64_t>(ticks) & (~std::uint64_t{0} >> (64 - valid_bits));
}

void reset_queries(QueryPool& pool, std::uint32_t first, std::uint32_t count) {
  std::fill_n(&pool.states[first], count, QueryPool::State::reset);
}

void run_list(const CommandList& list) {
  for (const Step& step : list.steps) {
    switch (step.type) {
      case Step::Type::work:
        start_stamp_ns = next_start_ns;
        last_end_ns = std::max(last_end_ns, next_start_ns + (is_instant ? 0 : 1000 * step.count));
        break;
      case Step::Type::barrier:
        next_start_ns = last_end_ns;
        start_stamp_ns = has_late_barriers ? start_stamp_ns : next_start_ns;
        break;
      case Step::Type::start_stamp:
      case Step::Type::end_stamp:
        require(step.pool->states[step.first] == QueryPool::State::reset, "a query was not reset");
        step.pool->states[step.first] = QueryPool::State::written;
        step.pool->stamps[step.first] =
            stamp_at(step.type == Step::Type::start_stamp ? start_stamp_ns : last_end_ns);
        break;
      case Step::Type::reset:
        reset_queries(*step.pool, step.first, step.count);
        break;
      case Step::Type::copy:
        require(
            std::count(&step.pool->states[step.first], &step.pool->states[step.first] + step.count,
                       QueryPool::State::written) == step.count,
            "a copy would wait for ever");
        std::memcpy(step.target, &step.pool->stamps[step.first], 8 * std::size_t{step.count});
        break;
      case Step::Type::secondary:
        run_list(*static_cast<CommandList*>(step.target));
        break;
    }
  }
}

void run_backlog() {
  for (; !backlog.empty() && !is_lost; backlog.pop_front()) {
    const QueuedBatch& batch = backlog.front();
    if (batch.wait.first != nullptr && batch.wait.first->value < batch.wait.second) {
      return;
    }
    start_stamp_ns = next_start_ns = last_end_ns = now_ns();
    for (const CommandList* list : batch.lists) {
      run_list(*list);
    }
    if (!is_instant) {
      std::this_thread::sleep_for(std::chrono::nanoseconds(last_end_ns - now_ns()));
    }
    for (const auto& [counter, value] : batch.signals) {
      counter->value = value;
    }
  }
}

VkResult enqueue(QueuedBatch batch, VkFence fence) {
  const std::lock_guard guard(engine_mutex);
  if (is_lost) {
    return VK_ERROR_DEVICE_LOST;
  }
  is_lost = ++submit_count == lose_at;
  if (fence != VK_NULL_HANDLE) {
    batch.signals.emplace_back(&as<Counter>(fence), 1);
  }
  backlog.push_back(std::move(batch));
  run_backlog();
  return VK_SUCCESS;
}

VkResult queue_submit(VkQueue /*queue*/, std::uint32_t count, const VkSubmitInfo* info,
                      VkFence fence) {
  QueuedBatch batch;
  if (count == 1) {
    for (VkCommandBuffer list : std::span(info->pCommandBuffers, info->commandBufferCount)) {
      batch.lists.push_back(&as<CommandList>(list));
    }
    const auto* values = find_in_chain<VkTimelineSemaphoreSubmitInfo>(
        info->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (info->waitSemaphoreCount == 1) {
      batch.wait = {&as<Counter>(*info->pWaitSemaphores), *values->pWaitSemaphoreValues};
    }
    if (info->signalSemaphoreCount == 1) {
      batch.signals.emplace_back(&as<Counter>(*info->pSignalSemaphores),
                                 *values->pSignalSemaphoreValues);
    }
  }
  return enqueue(std::move(batch), fence);
}

VkResult queue_submit2(VkQueue /*queue*/, std::uint32_t /*count*/, const VkSubmitInfo2* info,
                       VkFence fence) {
  QueuedBatch batch;
  for (const auto& entry : std::span(info->pCommandBufferInfos, info->commandBufferInfoCount)) {
    batch.lists.push_back(&as<CommandList>(entry.commandBuffer));
  }
  return enqueue(std::move(batch), fence);
}

/// All work that can end has ended by the time that its submit returns.
VkResult wait() {
  const std::lock_guard guard(engine_mutex);
  ++wait_count;
  require(backlog.empty() || is_lost, "a wait would never end");
  return is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult query_results(VkDevice /*device*/, VkQueryPool handle, std::uint32_t first,
                       std::uint32_t count, std::size_t /*bytes*/, void* results,
                       VkDeviceSize /*stride*/, VkQueryResultFlags flags) {
  if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) {
    wait();
  }
  const std::lock_guard guard(engine_mutex);
  const QueryPool& pool = as<QueryPool>(handle);
  VkResult result = VK_SUCCESS;
  for (std::uint32_t index = 0; index < count; ++index) {
    require(pool.states[first + index] != QueryPool::State::unknown, "a query was never reset");
    if (pool.states[first + index] == QueryPool::State::written) {
      static_cast<std::uint64_t*>(results)[index] = pool.stamps[first + index];
    } else {
      result = is_lost ? VK_ERROR_DEVICE_LOST : VK_NOT_READY;
    }
  }
  return result;
}

void add_step(VkCommandBuffer handle, const Step& step) {
  auto& list = as<CommandList>(handle);
  require(list.family != transfer_family ||
              (step.type != Step::Type::reset && step.type != Step::Type::copy),
          "a transfer queue can neither reset nor copy queries");
  list.steps.push_back(step);
}

template <class Element>
VkResult give_list(const std::vector<Element>& all, std::uint32_t* count, Element* elements) {
  if (elements != nullptr) {
    std::copy_n(all.begin(), std::min<std::size_t>(*count, all.size()), elements);
  }
  *count = static_cast<std::uint32_t>(all.size());
  return VK_SUCCESS;
}

VkResult create_scripted_device(VkPhysicalDevice /*physical*/, const VkDeviceCreateInfo* info,
                                const VkAllocationCallbacks* /*allocator*/, VkDevice* device) {
  if (scripted::setting("no_additions", 0) != 0 && info->enabledExtensionCount != 0) {
    return VK_ERROR_EXTENSION_NOT_PRESENT;
  }
  const auto* in_core = find_in_chain<VkPhysicalDeviceVulkan12Features>(
      info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  const auto* alone = find_in_chain<VkPhysicalDeviceHostQueryResetFeatures>(
      info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
  require(in_core == nullptr || alone == nullptr, "two structures speak of one feature");
  const std::span extensions(info->ppEnabledExtensionNames, info->enabledExtensionCount);
  return make(
      device,
      ScriptedDevice{
          .has_host_reset = (in_core != nullptr && in_core->hostQueryReset == VK_TRUE) ||
                            (alone != nullptr && alone->hostQueryReset == VK_TRUE),
          .has_calibration =
              std::ranges::count(extensions, std::string("VK_EXT_calibrated_timestamps")) != 0});
}

std::map<std::string, PFN_vkVoidFunction, std::less<>> entry_points;

// The generic lambdas below take their parameters' types from the function's own.
#define OFFER(name, ...) \
  entry_points["vk" #name] = reinterpret_cast<PFN_vkVoidFunction>(PFN_vk##name{__VA_ARGS__})

constexpr auto succeed = [](auto...) { return VK_SUCCESS; };
constexpr auto ignore = [](auto...) {};
/// For an object that has only its identity.
constexpr auto make_token = [](auto, auto, auto, auto* handle) { return make(handle, Counter{}); };
template <class Object>
constexpr auto destroy = [](auto, auto handle, auto) { delete &as<Object>(handle); };

VkPhysicalDeviceProperties scripted_properties() {
  VkPhysicalDeviceProperties properties{.apiVersion = VK_API_VERSION_1_3,
                                        .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                        .deviceName = "Scripted GPU"};
  properties.limits.timestampPeriod = static_cast<float>(period_ps) / 1000;
  return properties;
}

void offer_instance_functions() {
  static Dispatchable physical;
  OFFER(CreateInstance, [](auto, auto, auto* instance) { return make(instance, Dispatchable{}); });
  OFFER(DestroyInstance, [](auto instance, auto) { delete &as<Dispatchable>(instance); });
  OFFER(EnumerateInstanceVersion, [](auto* version) {
    *version = VK_API_VERSION_1_3;
    return VK_SUCCESS;
  });
  OFFER(EnumerateInstanceExtensionProperties,
        [](auto, auto count, VkExtensionProperties* list) { return give_list({}, count, list); });
  OFFER(EnumeratePhysicalDevices, [](auto, auto count, VkPhysicalDevice* list) {
    return give_list({reinterpret_cast<VkPhysicalDevice>(&physical)}, count, list);
  });
  OFFER(EnumerateDeviceExtensionProperties,
        [](auto, auto, auto count, VkExtensionProperties* list) {
          std::vector<VkExtensionProperties> all{{"VK_EXT_host_query_reset", 1}};
          if (calibration != 0) {
            all.push_back({"VK_EXT_calibrated_timestamps", 1});
          }
          return give_list(all, count, list);
        });
  OFFER(GetPhysicalDeviceCalibrateableTimeDomainsEXT, [](auto, auto count, VkTimeDomainEXT* list) {
    return give_list({VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}, count, list);
  });
  OFFER(GetPhysicalDeviceProperties, [](auto, auto* out) { *out = scripted_properties(); });
  OFFER(GetPhysicalDeviceProperties2,
        [](auto, auto* out) { out->properties = scripted_properties(); });
  OFFER(GetPhysicalDeviceQueueFamilyProperties,
        [](auto, auto count, VkQueueFamilyProperties* list) {
          const auto transfer_bits =
              static_cast<std::uint32_t>(scripted::setting("transfer_bits", valid_bits));
          give_list({{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, valid_bits},
                     {VK_QUEUE_COMPUTE_BIT, 1, valid_bits},
                     {VK_QUEUE_TRANSFER_BIT, 1, transfer_bits}},
                    count, list);
        });
  OFFER(GetPhysicalDeviceMemoryProperties, [](auto, auto* memory) {
    *memory = {2,
               {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1}},
               2,
               {{1 << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {1 << 30}}};
  });
  OFFER(GetPhysicalDeviceFeatures, [](auto, auto* features) { *features = {}; });
  OFFER(GetPhysicalDeviceFormatProperties, ignore);
  OFFER(GetPhysicalDeviceImageFormatProperties, succeed);
  OFFER(GetPhysicalDeviceSparseImageFormatProperties, ignore);
  OFFER(CreateDevice, create_scripted_device);
}

void offer_object_functions() {
  OFFER(DestroyDevice, [](auto device, auto) {
    if (scripted::setting("count_calls", 0) != 0) {
      std::printf("%ld barriers, %ld submits, %ld waits\n", barrier_count, submit_count,
                  wait_count);
    }
    delete &as<ScriptedDevice>(device);
  });
  OFFER(GetDeviceQueue, [](auto device, auto family, auto, VkQueue* queue) {
    *queue = reinterpret_cast<VkQueue>(&as<ScriptedDevice>(device).queues[family]);
  });
  OFFER(AllocateMemory, [](auto, auto info, auto, auto* memory) {
    return make(memory, std::vector<std::byte>(info->allocationSize));
  });
  OFFER(FreeMemory, destroy<std::vector<std::byte>>);
  OFFER(MapMemory, [](auto, auto memory, auto, auto, auto, void** mapped) {
    *mapped = as<std::vector<std::byte>>(memory).data();
    return VK_SUCCESS;
  });
  OFFER(CreateBuffer, [](auto, auto info, auto, auto* buffer) {
    return make(buffer, ScriptedBuffer{info->size});
  });
  OFFER(DestroyBuffer, destroy<ScriptedBuffer>);
  OFFER(GetBufferMemoryRequirements,
        [](auto, auto buffer, auto* needs) { *needs = {as<ScriptedBuffer>(buffer).bytes, 8, 3}; });
  OFFER(BindBufferMemory, [](auto, auto buffer, auto memory, auto) {
    as<ScriptedBuffer>(buffer).memory = as<std::vector<std::byte>>(memory).data();
    return VK_SUCCESS;
  });
  OFFER(CreateDescriptorSetLayout, make_token);
  OFFER(DestroyDescriptorSetLayout, destroy<Counter>);
  OFFER(CreatePipelineLayout, make_token);
  OFFER(DestroyPipelineLayout, destroy<Counter>);
  OFFER(CreateDescriptorPool, make_token);
  OFFER(DestroyDescriptorPool, destroy<Counter>);
  OFFER(AllocateDescriptorSets, succeed);
  OFFER(UpdateDescriptorSets, ignore);
  OFFER(CreateShaderModule, make_token);
  OFFER(DestroyShaderModule, destroy<Counter>);
  OFFER(CreateComputePipelines,
        [](auto, auto, auto, auto, auto, auto* pipeline) { return make(pipeline, Counter{}); });
  OFFER(DestroyPipeline, destroy<Counter>);
  OFFER(CreateShadersEXT, [](auto, auto, auto, auto, VkShaderEXT* shader) {
    *shader = reinterpret_cast<VkShaderEXT>(&entry_points);
    return VK_SUCCESS;
  });
}

void offer_command_functions() {
  OFFER(CreateCommandPool, [](auto, auto info, auto, auto* pool) {
    return make(pool, ScriptedPool{info->queueFamilyIndex});
  });
  OFFER(DestroyCommandPool, destroy<ScriptedPool>);
  OFFER(AllocateCommandBuffers, [](auto, auto info, VkCommandBuffer* buffer) {
    auto& pool = as<ScriptedPool>(info->commandPool);
    *buffer = reinterpret_cast<VkCommandBuffer>(&pool.lists.emplace_back());
    pool.lists.back().family = pool.family;
    return VK_SUCCESS;
  });
  OFFER(FreeCommandBuffers, ignore);
  OFFER(ResetCommandPool, succeed);
  OFFER(ResetCommandBuffer, succeed);
  OFFER(BeginCommandBuffer, [](auto list, auto) {
    as<CommandList>(list).steps.clear();
    return VK_SUCCESS;
  });
  OFFER(EndCommandBuffer, succeed);
  OFFER(CmdBindPipeline, ignore);
  OFFER(CmdBindShadersEXT, ignore);
  OFFER(CmdBindDescriptorSets, ignore);
  OFFER(CmdPushConstants, ignore);
  OFFER(CmdBeginRendering, ignore);
  OFFER(CmdEndRendering, ignore);
  OFFER(CmdDispatch, [](auto list, auto x, auto y, auto z) {
    add_step(list, {Step::Type::work, 0, x * y * z});
  });
  constexpr auto brief_work = [](auto list, auto...) { add_step(list, {Step::Type::work, 0, 1}); };
  OFFER(CmdDispatchBase, brief_work);
  OFFER(CmdDispatchIndirect, brief_work);
  OFFER(CmdCopyBuffer, brief_work);
  OFFER(CmdFillBuffer, brief_work);
  OFFER(CmdUpdateBuffer, brief_work);
  OFFER(CmdPipelineBarrier, [](auto list, auto, VkPipelineStageFlags later_stages, auto...) {
    ++barrier_count;
    if (later_stages != VK_PIPELINE_STAGE_HOST_BIT) {
      add_step(list, {Step::Type::barrier});
    }
  });
  OFFER(CmdExecuteCommands, [](auto list, std::uint32_t count, auto secondaries) {
    for (VkCommandBuffer secondary : std::span(secondaries, count)) {
      add_step(list, {.type = Step::Type::secondary, .target = secondary});
    }
  });
}

void offer_query_functions() {
  OFFER(CreateQueryPool, [](auto, auto info, auto, auto* pool) {
    if (scripted::setting("no_query_pool", 0) != 0) {
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    return make(pool, QueryPool{std::vector<QueryPool::State>(info->queryCount),
                                std::vector<std::uint64_t>(info->queryCount)});
  });
  OFFER(DestroyQueryPool, destroy<QueryPool>);
  OFFER(CmdWriteTimestamp, [](auto list, auto stage, auto pool, auto query) {
    const bool is_at_top = stage == VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
    add_step(list, {is_at_top ? Step::Type::start_stamp : Step::Type::end_stamp, query, 1,
                    &as<QueryPool>(pool)});
  });
  OFFER(CmdResetQueryPool, [](auto list, auto pool, auto first, auto count) {
    add_step(list, {Step::Type::reset, first, count, &as<QueryPool>(pool)});
  });
  OFFER(CmdCopyQueryPoolResults,
        [](auto list, auto pool, auto first, auto count, auto buffer, auto offset, auto, auto) {
          add_step(list, {Step::Type::copy, first, count, &as<QueryPool>(pool),
                          as<ScriptedBuffer>(buffer).memory + offset});
        });
  OFFER(ResetQueryPool, [](auto device, auto pool, auto first, auto count) {
    require(as<ScriptedDevice>(device).has_host_reset, "hostQueryReset is not turned on");
    const std::lock_guard guard(engine_mutex);
    reset_queries(as<QueryPool>(pool), first, count);
  });
  OFFER(GetQueryPoolResults, query_results);
  OFFER(GetCalibratedTimestampsEXT, [](auto, auto, auto, std::uint64_t* stamps, auto* deviation) {
    const std::int64_t host_ns = now_ns();
    stamps[0] = stamp_at(host_ns);
    stamps[1] = host_ns + (calibration == 2 ? 60'000'000'000 : 0);
    *deviation = 1;
    return VK_SUCCESS;
  });
}

void offer_queue_functions() {
  OFFER(QueueSubmit, queue_submit);
  OFFER(QueueSubmit2, queue_submit2);
  constexpr auto wait_for_all = [](auto...) { return wait(); };
  OFFER(QueueWaitIdle, wait_for_all);
  OFFER(DeviceWaitIdle, wait_for_all);
  OFFER(WaitForFences, wait_for_all);
  OFFER(WaitSemaphores, wait_for_all);
  OFFER(CreateFence, make_token);
  OFFER(DestroyFence, destroy<Counter>);
  OFFER(GetFenceStatus,
        [](auto, auto fence) { return as<Counter>(fence).value != 0 ? VK_SUCCESS : VK_NOT_READY; });
  OFFER(ResetFences, [](auto, auto, auto fence) {
    as<Counter>(*fence).value = 0;
    return VK_SUCCESS;
  });
  OFFER(CreateSemaphore, make_token);
  OFFER(DestroySemaphore, destroy<Counter>);
  OFFER(SignalSemaphore, [](auto, auto info) {
    const std::lock_guard guard(engine_mutex);
    as<Counter>(info->semaphore).value = info->value;
    run_backlog();
    return VK_SUCCESS;
  });
}

PFN_vkVoidFunction find_entry_point(std::string_view name) {
  const auto found = entry_points.find(name);
  return found != entry_points.end() ? found->second : nullptr;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(
    std::uint32_t* version) {
  *version = std::min(*version, 5U);
  offer_instance_functions();
  offer_object_functions();
  offer_command_functions();
  offer_query_functions();
  offer_queue_functions();
  OFFER(GetDeviceProcAddr, [](VkDevice device, const char* name) -> PFN_vkVoidFunction {
    const bool is_off = name == std::string_view("vkGetCalibratedTimestampsEXT") &&
                        !as<ScriptedDevice>(device).has_calibration;
    return is_off ? nullptr : find_entry_point(name);
  });
  return VK_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(
    VkInstance /*instance*/, const char* name) {
  return find_entry_point(name);
}
