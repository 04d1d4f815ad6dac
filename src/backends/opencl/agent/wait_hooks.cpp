// The calls through which a program learns that work has ended. Before it does, the stamps of that
// work are in the ring, so they survive whatever the program does next.
#include <cstring>

#include "backends/opencl/agent/poller.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

/// The wait ends at `observed`, where there was a harvest: no command then ends after its wait.
void record_wait(record::Id operation, std::int64_t begin, std::int64_t observed, cl_int code) {
  if (begin != 0) {
    record::write_call(operation, begin, observed != 0 ? observed : record::now(),
                       code != CL_SUCCESS);
  }
}

std::int64_t begin_wait() {
  return record::is_recording() ? record::now() : 0;
}

cl_int finish(cl_command_queue handle) {
  static const record::Id operation = define_operation(model::Kind::wait, "clFinish", "clFinish");
  Queue* queue = find_queue(handle);
  const std::uint32_t next_sequence = queue != nullptr ? queue->pending.next_sequence() : 0;
  const std::int64_t begin = begin_wait();
  const cl_int code = next.clFinish(handle);
  std::int64_t observed = 0;
  if (queue != nullptr && code == CL_SUCCESS) {
    observed =
        harvest_after_wait(*queue, {.occasion = Occasion::finish, .ended_before = next_sequence});
  } else if (queue != nullptr) {
    observed = harvest_after_wait(*queue, {Occasion::failure});
  }
  record_wait(operation, begin, observed, code);
  return code;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  static const record::Id operation =
      define_operation(model::Kind::wait, "clWaitForEvents", "clWaitForEvents");
  const std::int64_t begin = begin_wait();
  const cl_int code = next.clWaitForEvents(count, events);
  std::int64_t observed = 0;
  if (code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    const Occasion occasion = code == CL_SUCCESS ? Occasion::wait : Occasion::failure;
    // A run of events of one queue is one harvest.
    Queue* queue = count > 0 ? queue_of(events[0]) : nullptr;
    for (cl_uint first = 0, end = 1; first < count; ++end) {
      Queue* following = end < count ? queue_of(events[end]) : nullptr;
      if (end < count && following == queue) {
        continue;
      }
      if (queue != nullptr) {
        observed = std::max(observed,
                            harvest_after_wait(*queue, {occasion, {events + first, end - first}}));
      }
      first = end;
      queue = following;
    }
  }
  record_wait(operation, begin, observed, code);
  return code;
}

/// The count without the reference that the layer may hold.
cl_int get_reference_count(cl_event event, size_t room, void* out, size_t* bytes_out) {
  bool is_held = false;
  if (Queue* queue = queue_of(event)) {
    queue->pending.harvest({Occasion::wait});
    is_held = queue->pending.holds(event);
  }
  const cl_int code = next.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, room, out, bytes_out);
  if (code == CL_SUCCESS && is_held) {
    cl_int count = 0;
    std::memcpy(&count, out, sizeof count);
    count = std::max(count - 1, 1);
    std::memcpy(out, &count, sizeof count);
  }
  return code;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void* out,
                      size_t* bytes_out) {
  if (name == CL_EVENT_REFERENCE_COUNT && out != nullptr) {
    return get_reference_count(event, room, out, bytes_out);
  }
  const cl_int code = next.clGetEventInfo(event, name, room, out, bytes_out);
  if (code != CL_SUCCESS || out == nullptr || name != CL_EVENT_COMMAND_EXECUTION_STATUS) {
    return code;
  }
  cl_int status = 0;
  std::memcpy(&status, out, sizeof status);
  if (Queue* queue = status <= CL_COMPLETE ? queue_of(event) : nullptr) {
    harvest_after_wait(*queue,
                       {status == CL_COMPLETE ? Occasion::wait : Occasion::failure, {&event, 1}});
  }
  return code;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void* out,
                          size_t* bytes_out) {
  Queue* queue = queue_of(event);
  if (queue != nullptr && queue->hides_profiling) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  const cl_int code = next.clGetEventProfilingInfo(event, name, room, out, bytes_out);
  // A stamp usually means that the command has ended, but some drivers give one at any time.
  if (code == CL_SUCCESS && queue != nullptr) {
    harvest_after_wait(*queue, {Occasion::wait});
  }
  return code;
}

/// A hook for a call that does no work of its own, but may make a queue wait for other queues.
/// `count` is the length of its wait list.
template <auto Entry, class... Rest>
cl_int enqueue_dependency(cl_command_queue handle, cl_uint count, const cl_event* wait_list,
                          Rest... rest) {
  if (Queue* queue = count != 0 ? find_queue(handle) : nullptr) {
    queue->has_wait_lists = true;
  }
  return (next.*Entry)(handle, count, wait_list, rest...);
}

}  // namespace

void install_wait_hooks(cl_icd_dispatch& table) {
  table.clFinish = finish;
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clGetEventProfilingInfo = get_profiling_info;
  table.clEnqueueMarkerWithWaitList =
      enqueue_dependency<&cl_icd_dispatch::clEnqueueMarkerWithWaitList>;
  table.clEnqueueBarrierWithWaitList =
      enqueue_dependency<&cl_icd_dispatch::clEnqueueBarrierWithWaitList>;
  table.clEnqueueWaitForEvents = enqueue_dependency<&cl_icd_dispatch::clEnqueueWaitForEvents>;
}

}  // namespace kernlap::opencl_agent
