// A marker or a barrier is a "point" in its queue: it does no work, and is reached when what it
// waits for has ended. Its id occurs only in dependencies. A queue follows two of its points.
//
// - The holding point is the one for which the next command must wait. In a queue that runs in
//   order, that is a point which waits for another queue, and only the next command needs to name
//   it. In a queue that runs out of order, it is the latest barrier, which all later commands name.
// - A full point has no wait list, so it waits for all that came before it. In a queue that runs
// out
//   of order, it names the full point before it and the commands since then.
#include "backends/opencl/agent/dependencies.hpp"

#include <span>

#include "record/calls_and_work.hpp"

namespace kernlap::opencl_agent {
namespace {

using model::DependencyKind;

/// Returns whether the layer knows any of the events.
bool record_wait_list(DependencyKind kind, CallId waiter, const WaitList& list, Ticks tick) {
  bool knows_any = false;
  for (const cl_event& place : std::span(list.events, list.events != nullptr ? list.count : 0)) {
    const KnownEvent* known =
        known_events.find(&place == list.overwritten_place ? list.overwritten_event : place);
    const CallId awaited = known != nullptr ? known->call.load(std::memory_order_relaxed) : 0;
    record::write_dependency(backend, kind, waiter, awaited, tick);
    knows_any = knows_any || awaited != 0;
  }
  return knows_any;
}

/// Returns the call for which the point's event stands, if any.
CallId record_point_in_order(Queue& queue, DependencyKind kind, const WaitList& list) {
  CallId previous = queue.holding_point;
  if (const CallId next_id = queue.pending.next_id();
      previous == 0 && next_id != queue.first_command) {
    previous = next_id - 1;
  }
  // Most points only mark the end of what came before them, and need no record of their own.
  if (list.count == 0) {
    return previous;
  }
  const CallId point = record::runtime->unique_number();
  const Ticks tick = record::now();
  if (!record_wait_list(kind, point, list, tick)) {
    return previous;
  }
  record::write_dependency(backend, kind, point, previous, tick);
  queue.holding_point = point;
  return point;
}

CallId record_point_out_of_order(Queue& queue, DependencyKind kind, const WaitList& list) {
  const CallId point = record::runtime->unique_number();
  const Ticks tick = record::now();
  CallId previous_full_point = 0;
  if (list.count != 0) {
    record_wait_list(kind, point, list, tick);
  } else {
    const CallId end = queue.pending.next_id();
    for (CallId command = queue.first_command_after_full_point.exchange(end); command < end;
         ++command) {
      record::write_dependency(backend, kind, point, command, tick);
    }
    previous_full_point = queue.last_full_point.exchange(point);
    record::write_dependency(backend, kind, point, previous_full_point, tick);
  }
  if (const CallId barrier = queue.holding_point; barrier != previous_full_point) {
    record::write_dependency(backend, DependencyKind::barrier, point, barrier, tick);
  }
  if (kind == DependencyKind::barrier) {
    queue.holding_point = point;
  }
  return point;
}

/// Lets `call_driver` put a point into a queue, and records it. `event` may be null.
cl_int enqueue_point(cl_command_queue handle, DependencyKind kind, WaitList list, cl_event* event,
                     auto call_driver) {
  Queue* queue = find_queue(handle);
  if (queue != nullptr && list.count != 0) {
    queue->has_wait_lists = true;
    list.keep_from_being_overwritten(event);
  }
  const cl_int code = call_driver();
  if (code == CL_SUCCESS && queue != nullptr && record::is_recording()) {
    const CallId call = queue->out_of_order ? record_point_out_of_order(*queue, kind, list)
                                            : record_point_in_order(*queue, kind, list);
    if (event != nullptr) {
      note_event(*event, call);
    }
  }
  return code;
}

template <auto Entry, DependencyKind Kind>
cl_int enqueue_point_with_list(cl_command_queue queue, cl_uint count, const cl_event* events,
                               cl_event* event) {
  return enqueue_point(queue, Kind, {count, events}, event,
                       [=] { return (next.*Entry)(queue, count, events, event); });
}

cl_int retain_event(cl_event event) {
  KnownEvent* known = known_events.find(event);
  if (known != nullptr && known->call.load(std::memory_order_relaxed) != 0) {
    ++known->references;
  }
  return next.clRetainEvent(event);
}

cl_int release_event(cl_event event) {
  // This comes first, as another thread may get the address as soon as the driver has freed it.
  KnownEvent* known = known_events.find(event);
  if (known != nullptr && known->call.load(std::memory_order_relaxed) != 0 &&
      (known->references.load(std::memory_order_relaxed) == 1 || --known->references == 0)) {
    known->call.store(0, std::memory_order_relaxed);
  }
  return next.clReleaseEvent(event);
}

}  // namespace

[[gnu::noinline]] void record_dependencies_of_command(Queue& queue, CallId command, WaitList list,
                                                      Ticks tick) {
  if (list.count != 0 && !queue.has_wait_lists.load(std::memory_order_relaxed)) {
    queue.has_wait_lists = true;
  }
  record_wait_list(DependencyKind::wait_list, command, list, tick);
  CallId point = queue.holding_point;
  record::write_dependency(backend, DependencyKind::barrier, command, point, tick);
  if (point != 0 && !queue.out_of_order) {
    queue.holding_point.compare_exchange_strong(point, 0);
  }
}

CallId record_dependencies_of_wait(WaitList list, Ticks tick) {
  const CallId wait = record::runtime->unique_number();
  return record_wait_list(DependencyKind::host_wait, wait, list, tick) ? wait : 0;
}

CallId record_dependency_of_finish(CallId holding_point, Ticks tick) {
  const CallId wait = record::runtime->unique_number();
  record::write_dependency(backend, DependencyKind::host_wait, wait, holding_point, tick);
  return wait;
}

void install_dependency_hooks(cl_icd_dispatch& table) {
  table.clRetainEvent = retain_event;
  table.clReleaseEvent = release_event;
  table.clEnqueueMarkerWithWaitList =
      enqueue_point_with_list<&cl_icd_dispatch::clEnqueueMarkerWithWaitList,
                              DependencyKind::marker>;
  table.clEnqueueBarrierWithWaitList =
      enqueue_point_with_list<&cl_icd_dispatch::clEnqueueBarrierWithWaitList,
                              DependencyKind::barrier>;
  // OpenCL 1.1 has these three in their place.
  table.clEnqueueMarker = [](cl_command_queue queue, cl_event* event) {
    return enqueue_point(queue, DependencyKind::marker, {0, nullptr}, event,
                         [=] { return next.clEnqueueMarker(queue, event); });
  };
  table.clEnqueueBarrier = [](cl_command_queue queue) {
    return enqueue_point(queue, DependencyKind::barrier, {0, nullptr}, nullptr,
                         [=] { return next.clEnqueueBarrier(queue); });
  };
  table.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, const cl_event* events) {
    return enqueue_point(queue, DependencyKind::barrier, {count, events}, nullptr,
                         [=] { return next.clEnqueueWaitForEvents(queue, count, events); });
  };
}

}  // namespace kernlap::opencl_agent
