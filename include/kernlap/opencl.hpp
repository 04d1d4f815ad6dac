// Markers and timers for OpenCL. They need a queue with CL_QUEUE_PROFILING_ENABLE.
#pragma once

#include "kernlap/timer.hpp"

namespace kernlap::opencl {

/// A cl_command_queue.
using Queue = _cl_command_queue*;
/// A cl_event.
using Event = _cl_event*;

/// Places a marker after all earlier work of the queue. Does not block.
///
/// On an out-of-order queue the marker is a barrier, so later commands wait for all earlier ones.
/// It can be measured only against markers of the same queue; any other throws Error.
KERNLAP_API Marker mark(Queue queue);

/// The start and the end of a command, from its own event: `end_of(event) - start_of(event)` is the
/// time that it ran. They enqueue nothing and order nothing, and they can be measured against each
/// other across the queues of one device. Both are reached when the command has ended. They retain
/// the event and its queue, and do not block.
KERNLAP_API Marker start_of(Event command);
KERNLAP_API Marker end_of(Event command);

/// Places a marker at each start and stop, so on an out-of-order queue those are barriers.
class KERNLAP_API Timer : public kernlap::Timer {
 public:
  /// Retains the queue.
  explicit Timer(Queue queue, std::string label = "timer");
};

}  // namespace kernlap::opencl
