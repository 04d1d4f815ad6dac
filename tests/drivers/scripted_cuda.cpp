// The driver's half of the stand-in. It refuses what the real one refuses: an event or a stream
// used with another context current, and a time between events that have not been reached.
#include "scripted_cuda.hpp"

#include <cudaProfiler.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "scripted_settings.hpp"

struct CUevent_st {
  CUcontext context;
  std::uint64_t reached_ns = 0;
};

namespace scripted_cuda {
namespace {

/// The devices' primary contexts.
CUctx_st* context_of_device(std::size_t device);
std::array<CUctx_st, 2> contexts{
    {{0, 1, {context_of_device(0), 7}}, {1, 2, {context_of_device(1), 8}}}};
CUctx_st* context_of_device(std::size_t device) {
  return &contexts[device];
}
std::atomic<std::uint32_t> context_ids = 2;
thread_local std::vector<CUcontext> context_stack;
std::mutex streams_lock;
std::atomic<std::uint64_t> all_done_ns = 0;
std::atomic<std::uint32_t> stream_ids = 10;

CUcontext current() {
  return context_stack.empty() ? nullptr : context_stack.back();
}

CUstream resolve(CUstream stream) {
  return stream != nullptr && stream != CU_STREAM_LEGACY ? stream : &current()->default_stream;
}

/// Puts a command on a stream, and fills in what all records of commands have.
template <class Command>
CUresult run(Command command, CUstream stream, std::uint64_t duration_ns,
             std::uint32_t correlation) {
  stream = resolve(stream);
  if (stream->is_capturing) {
    return CUDA_SUCCESS;
  }
  std::unique_lock guard(streams_lock);
  command.start = std::max(wall_ns(), stream->busy_until_ns);
  const std::uint64_t end_ns = command.end = stream->busy_until_ns = command.start + duration_ns;
  all_done_ns = std::max(all_done_ns.load(), end_ns);
  guard.unlock();
  command.deviceId = stream->context->device;
  command.contextId = stream->context->id;
  command.streamId = stream->id;
  command.correlationId = correlation;
  if (static const bool has_no_stamps = scripted::setting("zero") != 0; has_no_stamps) {
    command.start = command.end = 0;
  }
  add_record(&command, end_ns);
  return CUDA_SUCCESS;
}

CUresult wait_until(std::uint64_t ns) {
  while (wall_ns() < ns) {
    std::this_thread::yield();
  }
  return CUDA_SUCCESS;
}

CUresult note_memory(CUpti_ActivityMemoryOperationType operation, std::uint64_t bytes) {
  const CUpti_ActivityMemory4 record{.kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                                     .memoryOperationType = operation,
                                     .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                     .bytes = bytes,
                                     .timestamp = wall_ns()};
  add_record(&record, 0);
  return CUDA_SUCCESS;
}

template <class Value>
CUresult give(Value* out, std::type_identity_t<Value> value) {
  refuse_inside_callback();
  *out = value;
  return CUDA_SUCCESS;
}

CUresult nothing(std::uint32_t /*correlation*/) {
  return CUDA_SUCCESS;
}

/// A record's name is CUPTI's own copy, which outlives the program's.
const char* kept_name(std::string_view name) {
  static auto& names = *new std::set<std::string, std::less<>>;
  const std::lock_guard guard(streams_lock);
  const auto found = names.find(name);
  return (found != names.end() ? found : names.emplace(name).first)->c_str();
}

std::uint8_t memory_kind_of(const void* host) {
  return host != nullptr ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
}

/// A call that copies, and returns either at once or when its stream has done all its work.
CUresult copy(CUpti_CallbackId call, CUpti_ActivityMemcpyKind kind, const void* host,
              std::size_t bytes, CUstream stream, bool blocks) {
  // The asynchronous copies have their stream in the same place, and the others have none.
  const cuMemcpyAsync_params parameters{.ByteCount = bytes, .hStream = stream};
  return api_call(call, &parameters, nullptr, [&](std::uint32_t correlation) {
    constexpr std::uint8_t device = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    const CUpti_ActivityMemcpy6 record{
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
        .copyKind = static_cast<std::uint8_t>(kind),
        .srcKind = kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ? memory_kind_of(host) : device,
        .dstKind = kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ? memory_kind_of(host) : device,
        .bytes = bytes};
    run(record, stream, bytes, correlation);
    std::unique_lock guard(streams_lock);
    const std::uint64_t done_ns = resolve(stream)->busy_until_ns;
    guard.unlock();
    return blocks ? wait_until(done_ns) : CUDA_SUCCESS;
  });
}

}  // namespace

CUcontext current_context() {
  return current();
}

}  // namespace scripted_cuda

using namespace scripted_cuda;

CUresult cuInit(unsigned /*flags*/) {
  static const int injected = [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    return tool != nullptr ? reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"))() : 1;
  }();
  return injected != 0 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

// clang-format off
CUresult cuDriverGetVersion(int* version) { return give(version, static_cast<int>(scripted::setting("driver", CUDA_VERSION))); }
CUresult cuGetErrorName(CUresult /*code*/, const char** name) { return give(name, "CUDA_ERROR_SCRIPTED"); }
CUresult cuDeviceGetCount(int* count) { return give(count, 2); }
CUresult cuDeviceGet(CUdevice* device, int index) { return give(device, index); }
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return give(uuid, {{static_cast<char>(device)}}); }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current()); }
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, current()->device); }
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) { return give(context, stream->context); }
CUresult cuEventQuery(CUevent event) { return event->reached_ns <= wall_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; }
CUresult cuProfilerStart() { return api_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, nullptr, nullptr, nothing); }
CUresult cuProfilerStop() { return api_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, nullptr, nullptr, nothing); }
// clang-format on

/// The limits of a multiprocessor are those of compute capability 9.0.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute name, CUdevice /*device*/) {
  static const std::map<CUdevice_attribute, int> limits{
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 * 1024},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024}};
  return give(value, limits.contains(name) ? limits.at(name) : 4);
}

CUresult cuDeviceGetName(char* name, int room, CUdevice /*device*/) {
  std::snprintf(name, room, "Scripted CUDA GPU");
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  resource_event(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &contexts.at(device));
  return give(context, &contexts.at(device));
}

/// Its default stream has the same id as that of the device's primary context.
CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* /*parameters*/, unsigned /*flags*/,
                     CUdevice device) {
  auto* made = new CUctx_st{device, ++context_ids, contexts.at(device).default_stream};
  made->default_stream.context = made;
  resource_event(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, made);
  context_stack.push_back(made);
  return give(context, made);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  wait_until(all_done_ns);
  resource_event(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &contexts.at(device));
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  context_stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = current();
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, nullptr, nullptr,
                  [](std::uint32_t) { return wait_until(all_done_ns); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const cuStreamCreate_params parameters{stream, flags};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuStreamCreate, &parameters, nullptr, [&](std::uint32_t) {
    return give(stream, new CUstream_st{current(), ++stream_ids});
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  const cuStreamWaitEvent_params parameters{stream, event, flags};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, &parameters, nullptr,
                  [&](std::uint32_t) {
                    const std::lock_guard guard(streams_lock);
                    std::uint64_t& busy_until_ns = resolve(stream)->busy_until_ns;
                    return give(&busy_until_ns, std::max(busy_until_ns, event->reached_ns));
                  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  const cuStreamSynchronize_params parameters{stream};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, &parameters, nullptr,
                  [&](std::uint32_t) {
                    std::unique_lock guard(streams_lock);
                    const std::uint64_t done_ns = resolve(stream)->busy_until_ns;
                    guard.unlock();
                    return wait_until(done_ns);
                  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  const cuEventCreate_params parameters{event, flags};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuEventCreate, &parameters, nullptr, [&](std::uint32_t) {
    return current() != nullptr ? give(event, new CUevent_st{current()})
                                : CUDA_ERROR_INVALID_CONTEXT;
  });
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  const cuEventRecord_params parameters{event, stream};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, &parameters, nullptr, [&](std::uint32_t) {
    const std::lock_guard guard(streams_lock);
    if (event->context != current() || resolve(stream)->context != current()) {
      return CUDA_ERROR_INVALID_HANDLE;
    }
    return give(&event->reached_ns, std::max(wall_ns(), resolve(stream)->busy_until_ns));
  });
}

CUresult cuEventSynchronize(CUevent event) {
  const cuEventSynchronize_params parameters{event};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize, &parameters, nullptr,
                  [&](std::uint32_t) { return wait_until(event->reached_ns); });
}

CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  if (start->context != current() || end->context != current()) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  const auto ns = static_cast<std::int64_t>(end->reached_ns - start->reached_ns);
  return std::max(start->reached_ns, end->reached_ns) > wall_ns()
             ? CUDA_ERROR_NOT_READY
             : give(ms, static_cast<float>(static_cast<double>(ns) / 1e6));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned duration_ns,
                        CUstream stream, void** /*arguments*/, void** /*extra*/) {
  const char* name = kept_name(reinterpret_cast<const char*>(function));
  const cuLaunchKernel_params parameters{.f = function, .hStream = stream};
  return api_call(
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters, name, [&](std::uint32_t correlation) {
        const auto narrow = [](unsigned count) { return static_cast<std::int32_t>(count); };
        const std::uint64_t queued_ns = has_latency_stamps() ? wall_ns() : CUPTI_TIMESTAMP_UNKNOWN;
        const CUpti_ActivityKernel10 kernel{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                            .registersPerThread = 24,
                                            .gridX = narrow(grid_x),
                                            .gridY = narrow(grid_y),
                                            .gridZ = narrow(grid_z),
                                            .blockX = narrow(block_x),
                                            .blockY = narrow(block_y),
                                            .blockZ = narrow(block_z),
                                            .staticSharedMemory = 100,
                                            .dynamicSharedMemory = 28,
                                            .name = name,
                                            .queued = queued_ns,
                                            .submitted = queued_ns};
        return grid_x != 0 ? run(kernel, stream, duration_ns, correlation)
                           : CUDA_ERROR_INVALID_VALUE;
      });
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  const cuGraphLaunch_params parameters{graph, stream};
  return api_call(
      CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &parameters, nullptr, [&](std::uint32_t correlation) {
        // With latency stamps, a graph's kernels carry a stale time of queueing and none of
        // submission.
        const std::uint64_t stale_ns = has_latency_stamps() ? wall_ns() - 1'000'000 : 0;
        for (std::uint64_t node = 1; node <= reinterpret_cast<std::uintptr_t>(graph); ++node) {
          run(CUpti_ActivityKernel10{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .name = "node",
                                     .queued = stale_ns,
                                     .graphNodeId = node},
              stream, 1000, correlation);
        }
        return CUDA_SUCCESS;
      });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, nullptr, nullptr,
                  [&](std::uint32_t) { return give(&stream->is_capturing, true); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* /*graph*/) {
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, nullptr, nullptr,
                  [&](std::uint32_t) { return give(&stream->is_capturing, false); });
}

CUresult cuMemcpyHtoD(CUdeviceptr /*to*/, const void* from, size_t bytes) {
  return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, from, bytes,
              nullptr, true);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr /*to*/, const void* from, size_t bytes, CUstream stream) {
  return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, from,
              bytes, stream, false);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr /*from*/, size_t bytes) {
  return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, to, bytes,
              nullptr, true);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr /*from*/, size_t bytes, CUstream stream) {
  const bool is_pageable = to != nullptr;
  return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, to,
              bytes, stream, is_pageable);
}

CUresult cuMemcpyDtoD(CUdeviceptr /*to*/, CUdeviceptr /*from*/, size_t bytes) {
  return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, nullptr,
              bytes, nullptr, false);
}

/// The source is on the device. The target is too, unless it is 0, which stands for pinned memory.
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr /*from*/, size_t bytes) {
  const bool goes_to_host = to == 0;
  return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpy,
              goes_to_host ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD,
              nullptr, bytes, nullptr, goes_to_host);
}

CUresult cuMemsetD8Async(CUdeviceptr /*to*/, unsigned char /*value*/, size_t bytes,
                         CUstream stream) {
  const cuMemsetD8Async_params parameters{.N = bytes, .hStream = stream};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, &parameters, nullptr,
                  [&](std::uint32_t correlation) {
                    return run(
                        CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = bytes},
                        stream, bytes, correlation);
                  });
}

/// The address is the size.
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  const cuMemAlloc_v2_params parameters{address, bytes};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, &parameters, nullptr, [&](std::uint32_t) {
    *address = bytes;
    return bytes != 0 ? note_memory(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, bytes)
                      : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  const cuMemFree_v2_params parameters{address};
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, &parameters, nullptr, [&](std::uint32_t) {
    return note_memory(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE, address);
  });
}

CUresult cuModuleLoadData(CUmodule* /*module*/, const void* /*image*/) {
  return api_call(CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData, nullptr, nullptr, [](std::uint32_t) {
    const std::uint64_t now_ns = wall_ns();
    const CUpti_ActivityJit2 jit{.kind = CUPTI_ACTIVITY_KIND_JIT,
                                 .jitOperationType = CUPTI_ACTIVITY_JIT_OPERATION_COMPILE,
                                 .start = now_ns,
                                 .end = now_ns + 2'000'000};
    add_record(&jit, jit.end);
    return wait_until(jit.end);
  });
}
