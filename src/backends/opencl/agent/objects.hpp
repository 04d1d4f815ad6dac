// What the layer knows of the program's queues, kernels and programs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backends/opencl/agent/callbacks.hpp"
#include "backends/opencl/agent/pending_commands.hpp"
#include "base/fork_watch.hpp"
#include "capture/handle_table.hpp"
#include "record/definitions.hpp"

namespace kernlap::opencl_agent {

/// Never freed. It passes to the next queue that gets the same address, or to any new queue once it
/// has long been released.
struct Queue {
  cl_command_queue handle = nullptr;
  std::atomic<int> references = 0;  ///< the program's
  bool waits_for_reuse = false;
  record::Id id = 0;
  std::uint64_t number = 0;  ///< as reports show it
  bool out_of_order = false;
  bool hides_profiling = false;   ///< the program did not ask for it
  bool replay_spans_work = true;  ///< whether a command buffer's event times its commands
  std::atomic<bool> has_wait_lists = false;  ///< its commands may depend on other queues'
  /// What the program passed to clCreateCommandQueueWithProperties, where that was changed.
  std::optional<std::vector<cl_queue_properties>> own_properties;
  PendingCommands pending;
  CallId first_command = 0;  ///< the id that its first command has, or will have
  // These follow its markers and barriers. dependencies.cpp explains them.
  std::atomic<CallId> holding_point = 0;
  std::atomic<CallId> last_full_point = 0;
  std::atomic<CallId> first_command_after_full_point = 0;
  std::atomic<CallbackLocking>* callback_locking = nullptr;  ///< shared by its platform's queues
  Queue* next_busy = nullptr;                                ///< on the poller's list
  Queue* older = nullptr;
};

inline constinit capture::HandleTable<Queue*> queues;
/// The Operation of launching each kernel with clEnqueueNDRangeKernel.
inline constinit capture::HandleTable<record::Id> kernels;
inline constinit std::atomic<Queue*> newest_queue = nullptr;

void start_objects();
void start_over_after_fork();
using LayerForkWatch = base::ForkWatch<start_over_after_fork>;

/// Null if the layer has not seen the queue.
inline Queue* find_queue(cl_command_queue handle) {
  LayerForkWatch::catch_up();
  return queues.find(handle);
}

/// Null for a user event, or for a handle that is no event.
inline Queue* queue_of(cl_event event) {
  return find_queue(info<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
}

/// Notes a queue that was just created, or that was made where the layer could not see it.
Queue* add_queue(cl_command_queue handle, cl_device_id device,
                 cl_command_queue_properties properties);
/// Notes that the program has given up one reference.
void note_queue_release(Queue& queue);
/// For a valid handle. Null only without memory.
Queue* find_or_add_queue(cl_command_queue handle);

void set_program_source(cl_program program, std::uint64_t hash);
std::uint64_t program_source(cl_program program);
/// Notes a build, and returns the id of the Program.
record::Id set_program_options(cl_program program, const char* options);

/// For a valid handle. `name` may be null. Returns what `kernels` now holds.
record::Id add_kernel(cl_kernel kernel, cl_program program, const char* name);
/// The Operation of launching a kernel with another call than clEnqueueNDRangeKernel.
record::Id operation_for(record::Id kernel, std::string_view call);

record::Id define_operation(model::Kind kind, std::string_view name, std::string_view call,
                            model::Direction direction = model::Direction::none,
                            record::Id program = 0, std::uint8_t flags = 0);

/// One small fact for each handle, such as the queue of a command buffer. They take a lock.
void remember(const void* handle, std::uint64_t value);
std::uint64_t recall(const void* handle);

/// The Device of a valid context. 0 if it has several, since any of them may then hold its memory.
record::Id only_device_of(cl_context context);

struct Allocation {
  record::Id device = 0;
  std::uint64_t bytes = 0;
  int references = 1;  ///< the program's
};
// These take a lock. Only the first may throw.
void note_allocation(const void* memory, const Allocation& allocation);
void note_memory_retain(const void* memory);
/// Returns the allocation if this was its last reference, and else an empty one.
Allocation note_memory_release(const void* memory);

/// The lengths of mappings. One address may be mapped several times, and is unmapped as often.
void note_mapping(const void* address, std::uint64_t bytes);
std::uint64_t take_mapping(const void* address);

}  // namespace kernlap::opencl_agent
