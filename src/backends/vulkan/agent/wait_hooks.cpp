// Records the host's waits and what each waited for, and reads the stamps of the work that ended.
#include <span>

#include "backends/vulkan/agent/harvest.hpp"
#include "backends/vulkan/agent/submit_writer.hpp"

namespace kernlap::vulkan_agent {
namespace {

record::Id define_wait(const char* name, const char* function) {
  return record::define(record::Operation{.kind = model::Kind::wait,
                                          .backend = backend,
                                          .name = record::define_name(name),
                                          .call = record::define_name(function)});
}

struct Wait {
  record::Id operation = 0;
  record::Id queue = 0;  ///< if it waits for all the work of one
  bool may_block = true;
};

/// Waits through `call`. `for_each_awaited` gets a function, and calls it with the id of each
/// command that a successful wait has seen end.
VkResult record_wait(Device& device, const Wait& wait, auto call, auto for_each_awaited) {
  const record::Ticks begin = record::now();
  const VkResult result = call();
  const record::Ticks end = record::now();
  harvest_after(device, result);
  if (!wait.may_block || !record::is_recording()) {
    return result;
  }
  const record::CallId id = take_call_ids(1);
  record::write_wait_or_build(
      {.backend = backend,
       .operation = wait.operation,
       .id = id,
       .begin = begin,
       .end = end,
       .flags = result < VK_SUCCESS ? record::CallRecord::failed : std::uint16_t{0},
       .queue = wait.queue,
       .stack = record::take_stack(wait.operation)});
  if (result == VK_SUCCESS) {
    for_each_awaited([&](record::CallId awaited) {
      record::write_dependency(backend, model::DependencyKind::host_wait, id, awaited, end);
    });
  }
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL wait_for_fences(VkDevice handle, std::uint32_t count,
                                               const VkFence* fences, VkBool32 waits_for_all,
                                               std::uint64_t timeout_ns) {
  static const record::Id operation = define_wait("wait for fences", "vkWaitForFences");
  Device& device = device_of(handle);
  return record_wait(
      device, {.operation = operation, .may_block = timeout_ns != 0},
      [&] { return device.next.WaitForFences(handle, count, fences, waits_for_all, timeout_ns); },
      [&](auto note) {
        // A wait for any one of several does not tell which it was.
        for (VkFence fence :
             std::span(fences, waits_for_all == VK_TRUE || count == 1 ? count : 0)) {
          note(device.signals.call_behind(fence));
        }
      });
}

VKAPI_ATTR VkResult VKAPI_CALL wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo* info,
                                                   std::uint64_t timeout_ns) {
  static const record::Id operation = define_wait("wait for semaphores", "vkWaitSemaphores");
  Device& device = device_of(handle);
  return record_wait(
      device, {.operation = operation, .may_block = timeout_ns != 0},
      [&] { return device.next.WaitSemaphores(handle, info, timeout_ns); },
      [&](auto note) {
        const bool waits_for_all =
            (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0 || info->semaphoreCount == 1;
        for (std::uint32_t index = 0; waits_for_all && index < info->semaphoreCount; ++index) {
          note(device.signals.call_behind(info->pSemaphores[index], info->pValues[index]));
        }
      });
}

VKAPI_ATTR VkResult VKAPI_CALL wait_for_queue(VkQueue handle) {
  static const record::Id operation = define_wait("wait for queue", "vkQueueWaitIdle");
  Device& device = device_of(handle);
  const Queue* queue = find_queue(handle);
  const bool has_had_work = queue != nullptr && queue->last_call != 0;
  return record_wait(
      device, {.operation = operation, .queue = has_had_work ? queue->id : 0},
      [&] { return device.next.QueueWaitIdle(handle); }, [](auto /*note*/) {});
}

VKAPI_ATTR VkResult VKAPI_CALL wait_for_device(VkDevice handle) {
  static const record::Id operation = define_wait("wait for device", "vkDeviceWaitIdle");
  Device& device = device_of(handle);
  return record_wait(
      device, {.operation = operation}, [&] { return device.next.DeviceWaitIdle(handle); },
      [&](auto note) {
        const std::lock_guard guard(device.pending_lock);
        for (const Queue& queue : device.queues) {
          note(queue.last_call);
        }
      });
}

VKAPI_ATTR VkResult VKAPI_CALL get_query_results(VkDevice handle, VkQueryPool pool,
                                                 std::uint32_t first, std::uint32_t count,
                                                 std::size_t bytes, void* results,
                                                 VkDeviceSize stride, VkQueryResultFlags flags) {
  static const record::Id operation = define_wait("wait for queries", "vkGetQueryPoolResults");
  Device& device = device_of(handle);
  return record_wait(
      device, {.operation = operation, .may_block = (flags & VK_QUERY_RESULT_WAIT_BIT) != 0},
      [&] {
        return device.next.GetQueryPoolResults(handle, pool, first, count, bytes, results, stride,
                                               flags);
      },
      [](auto /*note*/) {});
}

}  // namespace

void install_wait_hooks(Functions& hooks) {
  hooks.WaitForFences = wait_for_fences;
  hooks.WaitSemaphores = wait_for_semaphores;
  hooks.QueueWaitIdle = wait_for_queue;
  hooks.DeviceWaitIdle = wait_for_device;
  hooks.GetQueryPoolResults = get_query_results;

  // A program may also learn by asking that work has ended, and then end abruptly.
  hooks.GetFenceStatus = [](VkDevice handle, VkFence fence) {
    Device& device = device_of(handle);
    const VkResult result = device.next.GetFenceStatus(handle, fence);
    harvest_after(device, result);
    return result;
  };
  hooks.GetSemaphoreCounterValue = [](VkDevice handle, VkSemaphore semaphore, auto value) {
    Device& device = device_of(handle);
    const VkResult result = device.next.GetSemaphoreCounterValue(handle, semaphore, value);
    harvest_after(device, result);
    return result;
  };

  hooks.DestroyFence = [](VkDevice handle, VkFence fence, auto allocator) {
    Device& device = device_of(handle);
    device.signals.forget(fence);
    device.next.DestroyFence(handle, fence, allocator);
  };
  hooks.DestroySemaphore = [](VkDevice handle, VkSemaphore semaphore, auto allocator) {
    Device& device = device_of(handle);
    device.signals.forget(semaphore);
    device.next.DestroySemaphore(handle, semaphore, allocator);
  };
}

}  // namespace kernlap::vulkan_agent
