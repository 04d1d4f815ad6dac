// Markers and timers for CUDA, for users of the runtime or the driver API. The driver is loaded at
// the first use.
#pragma once

#include "kernlap/timer.hpp"

namespace kernlap::detail {
// The same as the two names below, for code in which those stand for the per-thread versions.
KERNLAP_API Marker mark_cuda(CUstream_st* stream);
KERNLAP_API Timer cuda_timer(int device, CUstream_st* stream, std::string label);

/// The stream, or CU_STREAM_PER_THREAD in place of null.
inline CUstream_st* or_per_thread(CUstream_st* stream) {
  return stream != nullptr ? stream : reinterpret_cast<CUstream_st*>(2);
}
}  // namespace kernlap::detail

namespace kernlap::cuda {

/// A cudaStream_t or CUstream.
using Stream = CUstream_st*;

#if !defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(KERNLAP_BUILDING)

/// A default stream is that of the calling thread's device. Does not block.
KERNLAP_API Marker mark(Stream stream = nullptr);

class KERNLAP_API Timer : public kernlap::Timer {
 public:
  /// The stream must be of that device, and outlive the timer. A default stream is that device's.
  explicit Timer(int device, Stream stream = nullptr, std::string label = "timer");
};

#else

/// In a file that is compiled with CUDA_API_PER_THREAD_DEFAULT_STREAM, a null stream is the calling
/// thread's own, here as in CUDA. A timer on that stream must start and stop on one thread.
inline namespace per_thread {

inline Marker mark(Stream stream = nullptr) {
  return detail::mark_cuda(detail::or_per_thread(stream));
}

class Timer : public kernlap::Timer {
 public:
  explicit Timer(int device, Stream stream = nullptr, std::string label = "timer")
      : kernlap::Timer(
            detail::cuda_timer(device, detail::or_per_thread(stream), std::move(label))) {}
};

}  // namespace per_thread

#endif

}  // namespace kernlap::cuda
