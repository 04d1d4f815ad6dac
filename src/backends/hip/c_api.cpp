// The functions of the C interface that make HIP markers and timers.
#include "library/c_api.hpp"

#include "kernlap/hip.hpp"

kernlap_status kernlap_mark_hip(ihipStream_t* stream, kernlap_marker** marker) {
  return kernlap::library::create_in(marker, [&] { return kernlap::hip::mark(stream); });
}

kernlap_status kernlap_timer_create_hip(int device, ihipStream_t* stream, kernlap_timer** timer) {
  return kernlap::library::create_in(timer, [&] { return kernlap::hip::Timer(device, stream); });
}
