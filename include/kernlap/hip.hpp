// Markers and timers for HIP. Its runtime is loaded at the first use.
#pragma once

#include "kernlap/timer.hpp"

namespace kernlap::detail {
// The same as the two names below, for code in which those stand for the per-thread versions.
KERNLAP_API Marker mark_hip(ihipStream_t* stream);
KERNLAP_API Timer hip_timer(int device, ihipStream_t* stream, std::string label);

/// The stream, or hipStreamPerThread in place of null.
inline ihipStream_t* or_per_thread(ihipStream_t* stream) {
  return stream != nullptr ? stream : reinterpret_cast<ihipStream_t*>(2);
}
}  // namespace kernlap::detail

namespace kernlap::hip {

/// A hipStream_t.
using Stream = ihipStream_t*;

#if !defined(HIP_API_PER_THREAD_DEFAULT_STREAM) || defined(KERNLAP_BUILDING)

/// A default stream is that of the calling thread's device. Does not block.
KERNLAP_API Marker mark(Stream stream = nullptr);

class KERNLAP_API Timer : public kernlap::Timer {
 public:
  /// The stream must be of that device, and outlive the timer. A default stream is that device's.
  explicit Timer(int device, Stream stream = nullptr, std::string label = "timer");
};

#else

/// In a file that is compiled with HIP_API_PER_THREAD_DEFAULT_STREAM, a null stream is the calling
/// thread's own, here as in HIP. A timer on that stream must start and stop on one thread.
inline namespace per_thread {

inline Marker mark(Stream stream = nullptr) {
  return detail::mark_hip(detail::or_per_thread(stream));
}

class Timer : public kernlap::Timer {
 public:
  explicit Timer(int device, Stream stream = nullptr, std::string label = "timer")
      : kernlap::Timer(detail::hip_timer(device, detail::or_per_thread(stream), std::move(label))) {
  }
};

}  // namespace per_thread

#endif

}  // namespace kernlap::hip
