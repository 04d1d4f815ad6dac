// A stand-in for the CUDA driver and for CUPTI, built against their real headers. It has two
// devices. A CUfunction is the kernel's name, and the kernel runs for `sharedMemBytes` nanoseconds,
// in real time; a CUgraphExec is how many kernels the graph has. SCRIPTED holds its settings:
//   version  what CUPTI reports     busy   1: another client holds CUPTI     zero  1: no stamps
//   drop     every nth kernel's record is lost            shuffle  1: buffers are out of order
#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>

namespace scripted_cuda {

/// Starts an API call: tells the subscriber, runs `work` with the correlation, and tells it again.
CUresult api_call(CUpti_CallbackId id, const char* symbol,
                  const std::function<CUresult(std::uint32_t)>& work);
void resource_event(CUpti_CallbackId id, CUcontext context);
/// Queues an activity record, which is complete at `end_ns` on the wall clock.
void add_record(const void* record, std::size_t bytes, std::uint64_t end_ns);
std::uint64_t wall_ns();

}  // namespace scripted_cuda

struct CUctx_st {
  int device = 0;
};
