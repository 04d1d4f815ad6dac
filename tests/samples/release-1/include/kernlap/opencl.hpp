// Markers and timers for OpenCL. They need a queue with CL_QUEUE_PROFILING_ENABLE.
#pragma once

#include "kernlap/timer.hpp"

namespace kernlap::opencl {

/// A cl_command_queue.
using Queue = _cl_command_queue*;

/// After all earlier work of the queue, also if that is out of order. Does not block.
KERNLAP_API Marker mark(Queue queue);

class KERNLAP_API Timer : public kernlap::Timer {
 public:
  /// Retains the queue.
  explicit Timer(Queue queue, std::string label = "timer");
};

}  // namespace kernlap::opencl
