// A stand-in for the CUDA driver and for CUPTI, built against their real headers. It has two
// devices. A CUfunction is the kernel's name, and the kernel runs for `sharedMemBytes` nanoseconds,
// in real time. A CUgraphExec is how many kernels the graph has. A copy takes a nanosecond for each
// byte, and a null pointer stands for pinned memory.
//
// SCRIPTED holds its settings:
//   version       what CUPTI reports
//   driver        the version of CUDA that the driver reports, such as 12040
//   busy          1: another client has subscribed
//   zero          1: commands get no stamps
//   drop          every nth kernel's record is lost
//   shuffle       1: the buffers of one flush come in reverse order
//   grow          every record is this many bytes longer, and one of an unknown kind follows it
//   kernel_bytes  a kernel's record is cut to this size
//   no_state      1: as early releases do, it tells of errors only in the next call's result
//
// A program can also call the functions named scripted_* at the end of scripted_cupti.cpp.
//
// Where the real libraries might deadlock, the stand-in aborts: at a flush before the first buffer,
// and at a call of the driver from inside a callback.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>

struct CUstream_st {
  CUcontext context;
  std::uint32_t id;
  std::uint64_t busy_until_ns = 0;
  bool is_capturing = false;
};

struct CUctx_st {
  int device;
  std::uint32_t id;
  CUstream_st default_stream;
};

namespace scripted_cuda {

/// Starts an API call: tells the subscriber, runs `work` with the correlation, and tells it again.
/// `parameters` is the call's struct of generated_cuda_meta.h, or null where nobody may read it.
CUresult api_call(CUpti_CallbackId id, const void* parameters, const char* symbol,
                  const std::function<CUresult(std::uint32_t)>& work);
void resource_event(CUpti_CallbackId id, CUcontext context);
/// Puts an activity record into a buffer. It is complete at `end_ns` on the wall clock.
void add_record(const void* record, std::uint64_t end_ns);
bool has_latency_stamps();
void refuse_inside_callback();

CUcontext current_context();
std::uint64_t wall_ns();

}  // namespace scripted_cuda
