#include "backends/opencl/agent/objects.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <new>
#include <unordered_map>

#include "backends/opencl/agent/dependencies.hpp"
#include "backends/opencl/agent/poller.hpp"
#include "base/process.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

struct ProgramFacts {
  std::uint64_t source_hash = 0;
  record::Id id = 0;
};

/// Never destroyed. No driver is called while its lock is held.
struct Objects {
  std::mutex mutex;
  std::unordered_map<cl_program, ProgramFacts> programs;
  std::unordered_map<record::Id, record::Operation> launches;
  std::unordered_map<const void*, std::uint64_t> facts;
  std::unordered_multimap<const void*, std::uint64_t> mappings;
  std::unordered_map<const void*, Allocation> allocations;
  std::unordered_map<cl_device_id, record::Id> root_devices;
  std::unordered_map<cl_platform_id, std::atomic<CallbackLocking>> callback_locking;
  std::deque<Queue*> released_queues;  ///< the oldest first
  Objects* abandoned = nullptr;        ///< queues still point into it
};
Objects* objects = nullptr;
constinit std::atomic<std::uint64_t> queue_count = 0;
constinit std::atomic<std::uint64_t> queue_objects = 0;

std::unique_lock<std::mutex> lock_objects() {
  LayerForkWatch::catch_up();
  return std::unique_lock(objects->mutex);
}

/// With the lock held: the Queue for a new handle. The latest released ones are left alone, as the
/// program may still ask about their events.
Queue& claim_queue(cl_command_queue handle) {
  constexpr std::size_t left_alone = 1024;
  Queue* queue = queues.find(handle);
  while (queue == nullptr && objects->released_queues.size() > left_alone) {
    Queue* oldest = objects->released_queues.front();
    objects->released_queues.pop_front();
    oldest->waits_for_reuse = false;
    if (oldest->references <= 0 && oldest->pending.empty()) {
      queues.store(oldest->handle, nullptr);
      queue = oldest;
    }
  }
  if (queue == nullptr) {
    // Each Queue counts its own commands, so that a launch touches nothing that queues share. The
    // ids below the first Queue's are left for markers, barriers and waits.
    queue = new Queue{.pending = PendingCommands(++queue_objects << 40)};
    queue->older = newest_queue;
    newest_queue = queue;
  }
  queue->handle = handle;
  queue->references = 1;
  return *queue;
}

/// Each number costs memory in the program, the collector and the report, so a service that makes a
/// queue for every request cannot have a new one each time.
void give_number(Queue& queue) {
  constexpr std::uint64_t max_numbers = 65'536;
  if (queue.number == 0 || queue_count < max_numbers) {
    queue.number = ++queue_count;
  } else {
    record::warn("too_many_queues",
                 "The program made more than 65,536 queues. A later one may share its number with "
                 "one that was released. Names, counts and totals are still right.");
  }
}

/// The position of `wanted` in what a clGet...IDs function lists, as text.
template <class Handle>
std::string position_in(Handle wanted, auto list) {
  std::array<Handle, 256> handles{};
  cl_uint count = 0;
  list(static_cast<cl_uint>(handles.size()), handles.data(), &count);
  const auto found = std::ranges::find(handles, wanted);
  return found != handles.end() ? std::to_string(found - handles.begin()) : "?";
}

/// The same in every process, and different for every device of this machine.
std::string key_of(cl_device_id device, cl_platform_id platform) {
  if (auto* parent = info<cl_device_id>(next.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
      parent != nullptr && parent != device) {
    return key_of(parent, platform) + "/part " +
           std::to_string(reinterpret_cast<std::uintptr_t>(device));
  }
  std::string key = text_info(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME) + '/' +
                    position_in(device, [&](auto... arguments) {
                      next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, arguments...);
                    });
  // Ranks often see one GPU each, all at position 0. Its place on the bus tells them apart.
  if (text_info(next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find("cl_khr_pci_bus_info") !=
      std::string::npos) {
    constexpr cl_uint pci_bus_info = 0x410F;
    for (const cl_uint part :
         info<std::array<cl_uint, 4>>(next.clGetDeviceInfo, device, pci_bus_info)) {
      key += ':' + std::to_string(part);
    }
  }
  return key;
}

void check_clock_query(cl_device_id device, record::Id id) {
  // An older driver's dispatch table ends before this entry.
  const std::string version = text_info(next.clGetDeviceInfo, device, CL_DEVICE_VERSION);
  if (!version.starts_with("OpenCL ") || version.substr(7, 3) < "2.1" ||
      next.clGetDeviceAndHostTimer == nullptr ||
      (*reinterpret_cast<cl_icd_dispatch**>(device))->clGetDeviceAndHostTimer == nullptr) {
    return;
  }
  cl_ulong device_ns = 0;
  cl_ulong host_ns = 0;
  const Ticks before = record::now();
  if (next.clGetDeviceAndHostTimer(device, &device_ns, &host_ns) == CL_SUCCESS) {
    record::define(record::ClockPair{id, 0, device_ns, before, record::now()});
  }
}

record::Id define_device(cl_device_id device, cl_platform_id platform) {
  if (const auto lock = lock_objects(); objects->root_devices.contains(device)) {
    return objects->root_devices[device];
  }
  const auto query = next.clGetDeviceInfo;
  const record::Id id = record::define(record::Device{
      .name = record::define_name(text_info(query, device, CL_DEVICE_NAME)),
      .platform =
          record::define_name(text_info(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
      .driver = record::define_name(text_info(query, device, CL_DRIVER_VERSION)),
      .key = record::define_name(key_of(device, platform)),
      .compute_units = info<cl_uint>(query, device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .max_group_size = info<size_t>(query, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .memory_bytes = info<cl_ulong>(query, device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .resolution_ns = static_cast<std::uint32_t>(
          info<size_t>(query, device, CL_DEVICE_PROFILING_TIMER_RESOLUTION)),
      .backend = backend,
      .is_cpu = (info<cl_device_type>(query, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0});
  // A part of a device can be released, and its address used again.
  if (info<cl_device_id>(query, device, CL_DEVICE_PARENT_DEVICE) == nullptr) {
    check_clock_query(device, id);
    const auto lock = lock_objects();
    objects->root_devices[device] = id;
  }
  return id;
}

}  // namespace

void start_objects() {
  objects = new Objects;
  LayerForkWatch::install();
}

void start_over_after_fork() {
  for (Queue* queue = newest_queue; queue != nullptr; queue = queue->older) {
    queue->pending.forget_after_fork();
  }
  forget_poller();
  forget_callback_lock();
  known_events.forget_lock_after_fork();
  if (base::free_after_fork(objects->mutex)) {
    capture::without_throwing([] { objects = new Objects{.abandoned = objects}; });
  }
}

Queue* add_queue(cl_command_queue handle, cl_device_id device,
                 cl_command_queue_properties properties) {
  auto* platform = info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const bool out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  const record::Id device_id = define_device(device, platform);
  // PoCL answers a replay with the event of a marker that it puts behind the commands.
  const bool is_pocl = text_info(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME) ==
                       "Portable Computing Language";
  drain_at_exit();

  const auto lock = lock_objects();
  Queue* queue = &claim_queue(handle);
  give_number(*queue);
  queue->id = record::define(record::Queue{queue->number, device_id, out_of_order ? 1U : 0U});
  queue->callback_locking = &objects->callback_locking[platform];
  queue->has_wait_lists = false;
  queue->first_command = queue->pending.next_id();
  queue->first_command_after_full_point = queue->first_command;
  queue->holding_point = 0;
  queue->last_full_point = 0;
  queue->out_of_order = out_of_order;
  queue->hides_profiling = false;
  queue->replay_spans_work = !is_pocl;
  queue->own_properties.reset();
  queues.store(handle, queue);
  return queue;
}

void note_queue_release(Queue& queue) {
  if (--queue.references == 0) {
    const auto lock = lock_objects();
    if (!std::exchange(queue.waits_for_reuse, true)) {
      capture::without_throwing([&] { objects->released_queues.push_back(&queue); });
    }
  }
}

[[gnu::noinline]] Queue* find_or_add_queue(cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr) [[unlikely]] {
    capture::without_throwing([&] {
      const auto query = next.clGetCommandQueueInfo;
      queue = add_queue(handle, info<cl_device_id>(query, handle, CL_QUEUE_DEVICE),
                        info<cl_command_queue_properties>(query, handle, CL_QUEUE_PROPERTIES));
    });
  }
  return queue;
}

void set_program_source(cl_program program, std::uint64_t hash) {
  const auto lock = lock_objects();
  objects->programs[program] = {hash, 0};
}

std::uint64_t program_source(cl_program program) {
  const auto lock = lock_objects();
  const auto found = objects->programs.find(program);
  return found != objects->programs.end() ? found->second.source_hash : 0;
}

record::Id set_program_options(cl_program program, const char* options) {
  const record::Id id = record::define(record::Program{
      program_source(program), record::define_name(options != nullptr ? options : "")});
  const auto lock = lock_objects();
  return objects->programs[program].id = id;
}

record::Id add_kernel(cl_kernel kernel, cl_program program, const char* name) {
  if (program == nullptr) {
    program = info<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  }
  record::Operation launch{
      .backend = backend,
      .name = record::define_name(
          name != nullptr ? name
                          : text_info(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)),
      .call = record::define_name("clEnqueueNDRangeKernel")};
  const auto lock = lock_objects();
  launch.program = objects->programs[program].id;
  const record::Id id = record::define(launch);
  objects->launches[id] = launch;
  kernels.store(kernel, id);
  return id;
}

record::Id operation_for(record::Id kernel, std::string_view call) {
  const auto lock = lock_objects();
  record::Operation launch = objects->launches[kernel];
  launch.call = record::define_name(call);
  return record::define(launch);
}

record::Id define_operation(model::Kind kind, std::string_view name, std::string_view call,
                            model::Direction direction, record::Id program, std::uint8_t flags) {
  return record::define(record::Operation{kind, direction, flags, backend,
                                          record::define_name(name), record::define_name(call),
                                          program});
}

void remember(const void* handle, std::uint64_t value) {
  const auto lock = lock_objects();
  capture::without_throwing([&] { objects->facts[handle] = value; });
}

std::uint64_t recall(const void* handle) {
  const auto lock = lock_objects();
  const auto found = objects->facts.find(handle);
  return found != objects->facts.end() ? found->second : 0;
}

record::Id only_device_of(cl_context context) {
  // The driver refuses the query if the context's devices need more room than one.
  auto* device = info<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES);
  return device != nullptr ? define_device(device, info<cl_platform_id>(next.clGetDeviceInfo,
                                                                        device, CL_DEVICE_PLATFORM))
                           : 0;
}

void note_allocation(const void* memory, const Allocation& allocation) {
  const auto lock = lock_objects();
  objects->allocations[memory] = allocation;
}

void note_memory_retain(const void* memory) {
  const auto lock = lock_objects();
  if (const auto found = objects->allocations.find(memory); found != objects->allocations.end()) {
    ++found->second.references;
  }
}

Allocation note_memory_release(const void* memory) {
  const auto lock = lock_objects();
  const auto found = objects->allocations.find(memory);
  if (found == objects->allocations.end() || --found->second.references > 0) {
    return {};
  }
  return objects->allocations.extract(found).mapped();
}

void note_mapping(const void* address, std::uint64_t bytes) {
  const auto lock = lock_objects();
  capture::without_throwing([&] { objects->mappings.emplace(address, bytes); });
}

std::uint64_t take_mapping(const void* address) {
  const auto lock = lock_objects();
  const auto node = objects->mappings.extract(address);
  return node ? node.mapped() : 0;
}

}  // namespace kernlap::opencl_agent
