// Holds the positions at which the agent reads a driver call's parameters against NVIDIA's headers.
// It only needs to compile. A function's parameters never change, so one release is enough.
#include <cupti.h>

#include <cstddef>

#include "backends/cuda/agent/call_parameters.hpp"

namespace kernlap::cupti {

#define SAME_STREAM(call)                                                                    \
  static_assert(stream_parameter_of(#call).place == StreamParameter::Place::in_parameters && \
                stream_parameter_of(#call).offset == offsetof(call##_params, hStream))
SAME_STREAM(cuLaunchKernel);
SAME_STREAM(cuLaunchCooperativeKernel);
SAME_STREAM(cuGraphLaunch);
SAME_STREAM(cuMemcpyAsync);
SAME_STREAM(cuMemcpyHtoDAsync_v2);
SAME_STREAM(cuMemcpyDtoHAsync_v2);
SAME_STREAM(cuMemcpyDtoDAsync_v2);
SAME_STREAM(cuMemcpyHtoAAsync_v2);
SAME_STREAM(cuMemcpyAtoHAsync_v2);
SAME_STREAM(cuMemcpy2DAsync_v2);
SAME_STREAM(cuMemcpy3DAsync_v2);
SAME_STREAM(cuMemcpy3DPeerAsync);
SAME_STREAM(cuMemcpyPeerAsync);
SAME_STREAM(cuMemsetD8Async);
SAME_STREAM(cuMemsetD16Async);
SAME_STREAM(cuMemsetD32Async);
SAME_STREAM(cuMemsetD2D8Async);
SAME_STREAM(cuMemsetD2D16Async);
SAME_STREAM(cuMemsetD2D32Async);
SAME_STREAM(cuEventRecord);
SAME_STREAM(cuEventRecordWithFlags);
SAME_STREAM(cuStreamWaitEvent);
SAME_STREAM(cuStreamSynchronize);
static_assert(offsetof(cuLaunchKernelEx_params, config) == 0 &&
              stream_parameter_of("cuLaunchKernelEx").offset == offsetof(CUlaunchConfig, hStream));
static_assert(awaited_event_offset == offsetof(cuStreamWaitEvent_params, hEvent));
static_assert(offsetof(cuEventRecord_params, hEvent) == 0 &&
              offsetof(cuEventRecordWithFlags_params, hEvent) == 0 &&
              offsetof(cuEventSynchronize_params, hEvent) == 0);
static_assert(offsetof(cuEventCreate_params, phEvent) == 0 &&
              offsetof(cuStreamCreate_params, phStream) == 0 &&
              offsetof(cuStreamCreateWithPriority_params, phStream) == 0);

#define SAME_PLACES(call, address, bytes) \
  static_assert(offsetof(call##_params, address) == 0 && offsetof(call##_params, bytes) == 8)
SAME_PLACES(cuMemAlloc_v2, dptr, bytesize);
SAME_PLACES(cuMemAllocManaged, dptr, bytesize);
SAME_PLACES(cuMemAllocAsync, dptr, bytesize);
SAME_PLACES(cuMemAllocFromPoolAsync, dptr, bytesize);
SAME_PLACES(cuMemCreate, handle, size);
SAME_PLACES(cuMemAllocPitch_v2, dptr, pPitch);
static_assert(offsetof(cuMemAllocPitch_v2_params, Height) == 24);

#define SAME_ATTRIBUTE(ours, theirs) \
  static_assert(static_cast<int>(DeviceAttribute::ours) == CU_DEVICE_ATTRIBUTE_##theirs)
SAME_ATTRIBUTE(threads_per_block, MAX_THREADS_PER_BLOCK);
SAME_ATTRIBUTE(warp_size, WARP_SIZE);
SAME_ATTRIBUTE(multiprocessors, MULTIPROCESSOR_COUNT);
SAME_ATTRIBUTE(threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(shared_bytes_per_multiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(registers_per_multiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(blocks_per_multiprocessor, MAX_BLOCKS_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(reserved_shared_bytes_per_block, RESERVED_SHARED_MEMORY_PER_BLOCK);

}  // namespace kernlap::cupti
