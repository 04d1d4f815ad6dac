// The functions of the C interface that make CUDA markers and timers.
#include "library/c_api.hpp"

#include "kernlap/cuda.hpp"

kernlap_status kernlap_mark_cuda(CUstream_st* stream, kernlap_marker** marker) {
  return kernlap::library::create_in(marker, [&] { return kernlap::cuda::mark(stream); });
}

kernlap_status kernlap_timer_create_cuda(int device, CUstream_st* stream, kernlap_timer** timer) {
  return kernlap::library::create_in(timer, [&] { return kernlap::cuda::Timer(device, stream); });
}
