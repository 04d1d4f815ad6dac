// Markers and timers for HIP. Its runtime is loaded at the first use.
#pragma once

#include "kernlap/timer.hpp"

namespace kernlap::hip {

/// A hipStream_t.
using Stream = ihipStream_t*;

/// A default stream is that of the calling thread's device. Does not block.
KERNLAP_API Marker mark(Stream stream = nullptr);

class KERNLAP_API Timer : public kernlap::Timer {
 public:
  /// The stream must be of that device, and outlive the timer. A default stream is that device's.
  explicit Timer(int device, Stream stream = nullptr, std::string label = "timer");
};

}  // namespace kernlap::hip
