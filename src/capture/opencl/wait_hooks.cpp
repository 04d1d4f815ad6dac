// The calls through which a program learns that work has ended. Before it does, the stamps of that
// work are in the ring, so they survive whatever the program does next.
#include <cstring>
#include <new>

#include "capture/opencl/poller.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

Queue* queue_of(cl_event event) {
  return queues.find(info<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
}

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
  static const record::Id operation = define_operation(record::Kind::wait, "clFinish", "clFinish");
  const std::int64_t begin = begin_wait();
  const cl_int code = next.clFinish(handle);
  Queue* queue = queues.find(handle);
  record_wait(operation, begin, queue != nullptr ? harvest_after_wait(*queue, Occasion::finish) : 0,
              code);
  return code;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  static const record::Id operation =
      define_operation(record::Kind::wait, "clWaitForEvents", "clWaitForEvents");
  const std::int64_t begin = begin_wait();
  const cl_int code = next.clWaitForEvents(count, events);
  std::int64_t observed = 0;
  if (code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    // A run of events of one queue is one harvest.
    Queue* queue = count > 0 ? queue_of(events[0]) : nullptr;
    for (cl_uint first = 0, end = 1; first < count; ++end) {
      Queue* following = end < count ? queue_of(events[end]) : nullptr;
      if (end < count && following == queue) {
        continue;
      }
      if (queue != nullptr) {
        observed = std::max(
            observed, harvest_after_wait(*queue, Occasion::wait, {events + first, end - first}));
      }
      first = end;
      queue = following;
    }
  }
  record_wait(operation, begin, observed, code);
  return code;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void* out,
                      size_t* bytes_out) {
  const bool hides_reference = name == CL_EVENT_REFERENCE_COUNT && out != nullptr && [&] {
    Queue* queue = queue_of(event);
    return queue != nullptr &&
           (queue->pending.harvest(Occasion::wait, {&event, 1}), queue->pending.holds(event));
  }();
  const cl_int code = next.clGetEventInfo(event, name, room, out, bytes_out);
  if (code != CL_SUCCESS || out == nullptr ||
      (name != CL_EVENT_COMMAND_EXECUTION_STATUS && !hides_reference)) {
    return code;
  }
  cl_int value = 0;
  std::memcpy(&value, out, sizeof value);
  if (hides_reference) {
    value = std::max(value - 1, 1);
    std::memcpy(out, &value, sizeof value);
  } else if (Queue* queue = value <= CL_COMPLETE ? queue_of(event) : nullptr) {
    harvest_after_wait(*queue, Occasion::wait, {&event, 1});
  }
  return code;
}

using Callback = void (*)(cl_event, cl_int, void*);

struct WrappedCallback {
  Callback callback;
  void* data;
  Queue* queue;
};

void run_callback(cl_event event, cl_int status, void* data) {
  const WrappedCallback wrapped = *static_cast<WrappedCallback*>(data);
  delete static_cast<WrappedCallback*>(data);
  harvest_after_wait(*wrapped.queue, Occasion::callback, {&event, 1});
  wrapped.callback(event, status, wrapped.data);
}

cl_int set_callback(cl_event event, cl_int status, Callback callback, void* data) {
  Queue* queue = status == CL_COMPLETE && callback != nullptr ? queue_of(event) : nullptr;
  auto* wrapped =
      queue != nullptr ? new (std::nothrow) WrappedCallback{callback, data, queue} : nullptr;
  if (wrapped == nullptr) {
    return next.clSetEventCallback(event, status, callback, data);
  }
  const cl_int code = next.clSetEventCallback(event, status, run_callback, wrapped);
  if (code != CL_SUCCESS) {
    delete wrapped;
  }
  return code;
}

}  // namespace

void install_wait_hooks(cl_icd_dispatch& table) {
  table.clFinish = finish;
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clSetEventCallback = set_callback;
}

}  // namespace kernlap::opencl_agent
