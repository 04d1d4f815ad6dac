// Records what waits for what: the wait lists of commands, markers and barriers, and the events for
// which the host waits. All of these name events, so the layer notes which call made each event.
#pragma once

#include <atomic>
#include <functional>

#include "backends/opencl/agent/objects.hpp"
#include "capture/handle_states.hpp"

namespace kernlap::opencl_agent {

/// An event that the program holds. The layer counts the program's references, because the driver
/// may give the address to an event of which the layer sees nothing, such as a user event.
struct KnownEvent {
  std::atomic<CallId> call = 0;  ///< whose work the event stands for; 0 once it is released
  std::atomic<int> references = 0;
};
inline constinit capture::HandleStates<KnownEvent> known_events;

/// Notes an event that the program has just been given.
inline void note_event(cl_event event, CallId call) {
  if (KnownEvent* known = known_events.find_or_add(event)) {
    known->references.store(1, std::memory_order_relaxed);
    known->call.store(call, std::memory_order_relaxed);
  }
}

/// The events that a call names. They are read only after the driver has accepted the call.
struct WaitList {
  cl_uint count;
  const cl_event* events;
  /// A program may have the new event stored into the list itself. This is where, or null.
  const cl_event* overwritten_place = nullptr;
  cl_event overwritten_event = nullptr;

  /// Call it before the driver is called, with the place for the new event.
  void keep_from_being_overwritten(const cl_event* place) {
    if (events != nullptr && !std::less()(place, events) && std::less()(place, events + count)) {
      overwritten_place = place;
      overwritten_event = *place;
    }
  }
};

/// For a command that has a wait list, or whose queue has a Queue::holding_point.
void record_dependencies_of_command(Queue& queue, CallId command, WaitList list, Ticks tick);

/// For a wait of the host. Returns the id that the wait needs, which is 0 if it has no dependency.
CallId record_dependencies_of_wait(WaitList list, Ticks tick);
/// The same for a wait for a whole queue that has a Queue::holding_point.
CallId record_dependency_of_finish(CallId holding_point, Ticks tick);

}  // namespace kernlap::opencl_agent
