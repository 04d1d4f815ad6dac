// Markers and timers for CUDA, for users of the runtime or the driver API. The driver is loaded at
// the first use.
#pragma once

#include "kernlap/timer.hpp"

namespace kernlap::cuda {

/// A cudaStream_t or CUstream.
using Stream = CUstream_st*;

/// A default stream is that of the calling thread's device. Does not block.
KERNLAP_API Marker mark(Stream stream = nullptr);

class KERNLAP_API Timer : public kernlap::Timer {
 public:
  /// The stream must be of that device, and outlive the timer. A default stream is that device's.
  explicit Timer(int device, Stream stream = nullptr, std::string label = "timer");
};

}  // namespace kernlap::cuda
