// The calls through which a program learns that work has ended. Before it does, the stamps of that
// work are in the ring, so they survive whatever the program does next.
#include <cstring>

#include "backends/opencl/agent/dependencies.hpp"
#include "backends/opencl/agent/poller.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::opencl_agent {
namespace {

struct WaitStart {
  record::Id stack = 0;
  Ticks tick = no_ticks;  ///< no_ticks while nothing is recorded
};

/// The stack is taken before the wait, when the device still has work.
WaitStart begin_wait(record::Id operation) {
  return record::is_recording() ? WaitStart{record::take_stack(operation), record::now()}
                                : WaitStart{};
}

/// A wait ends at `observed`, where there was a harvest, so that no command ends after its wait.
record::Call describe_wait(record::Id operation, WaitStart begin, Ticks observed, cl_int code) {
  return {.backend = backend,
          .operation = operation,
          .begin = begin.tick,
          .end = observed != no_ticks ? observed : record::now(),
          .flags = code != CL_SUCCESS ? record::CallRecord::failed : std::uint16_t{0},
          .stack = begin.stack};
}

cl_int finish(cl_command_queue handle) {
  static const record::Id operation = define_operation(model::Kind::wait, "clFinish", "clFinish");
  Queue* queue = find_queue(handle);
  const CallId next_id = queue != nullptr ? queue->pending.next_id() : 0;
  const CallId holding_point = queue != nullptr ? queue->holding_point.load() : 0;
  // A queue that has had no command stays out of the trace, and so does its device.
  const record::Id queue_id = queue != nullptr && next_id != queue->first_command ? queue->id : 0;
  const WaitStart begin = begin_wait(operation);
  const cl_int code = next.clFinish(handle);
  Ticks observed = no_ticks;
  if (queue != nullptr && code == CL_SUCCESS) {
    observed = harvest_after_wait(*queue, {.occasion = Occasion::finish, .ended_before = next_id});
  } else if (queue != nullptr) {
    observed = harvest_after_wait(*queue, {Occasion::failure});
  }
  if (begin.tick != no_ticks) {
    record::Call wait = describe_wait(operation, begin, observed, code);
    wait.queue = queue_id;
    if (holding_point != 0) [[unlikely]] {
      wait.id = record_dependency_of_finish(holding_point, wait.end);
    }
    record::write_wait_or_build(wait);
  }
  return code;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  static const record::Id operation =
      define_operation(model::Kind::wait, "clWaitForEvents", "clWaitForEvents");
  const WaitStart begin = begin_wait(operation);
  const cl_int code = next.clWaitForEvents(count, events);
  Ticks observed = no_ticks;
  const bool has_waited =
      code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (has_waited) {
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
  if (begin.tick != no_ticks) {
    record::Call wait = describe_wait(operation, begin, observed, code);
    if (has_waited) {
      wait.id = record_dependencies_of_wait({count, events}, wait.end);
    }
    record::write_wait_or_build(wait);
  }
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

}  // namespace

void install_wait_hooks(cl_icd_dispatch& table) {
  table.clFinish = finish;
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clGetEventProfilingInfo = get_profiling_info;
}

}  // namespace kernlap::opencl_agent
