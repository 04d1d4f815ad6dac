// A stand-in for the HIP runtime, built against its real header. It has two devices, and refuses an
// event or a stream that is not the current device's. A memset takes a nanosecond a byte.
// Each thread has a per-thread stream of its own. While a stream captures a graph, a question about
// an event spoils the capture, unless the event is older and the thread's capture mode is relaxed.
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

namespace {
using Clock = std::chrono::steady_clock;
}

struct ihipStream_t {
  int device;
  Clock::time_point busy_until;
  bool is_capturing = false;
};
struct ihipEvent_t {
  int device;
  Clock::time_point reached;
  bool is_captured = false;
};

namespace {

thread_local int current_device = 0;
std::array<ihipStream_t, 2> null_streams{{{0, {}}, {1, {}}}};
thread_local std::array<ihipStream_t, 2> per_thread_streams{{{0, {}}, {1, {}}}};
thread_local hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
std::atomic<bool> some_stream_captures = false;
std::atomic<bool> capture_is_spoiled = false;

ihipStream_t& stream_of(hipStream_t stream) {
  if (stream == hipStreamPerThread) {
    return per_thread_streams.at(current_device);
  }
  return stream != nullptr ? *stream : null_streams.at(current_device);
}

/// False if the question has spoiled a capture.
bool may_ask_about(hipEvent_t event) {
  if (some_stream_captures && (event->is_captured || capture_mode != hipStreamCaptureModeRelaxed)) {
    capture_is_spoiled = true;
    return false;
  }
  return true;
}

template <class Value>
hipError_t set(Value* out, std::type_identity_t<Value> value) {
  *out = value;
  return hipSuccess;
}

}  // namespace

// clang-format off
const char* hipGetErrorName(hipError_t /*code*/) { return "hipErrorScripted"; }
hipError_t hipRuntimeGetVersion(int* version) { return set(version, 1); }
hipError_t hipGetDeviceCount(int* count) { return set(count, 2); }
hipError_t hipGetDevice(int* device) { return set(device, current_device); }
hipError_t hipSetDevice(int device) { return device < 2 ? set(&current_device, device) : hipErrorInvalidDevice; }
int hipGetStreamDeviceId(hipStream_t stream) { return stream_of(stream).device; }
hipError_t hipStreamCreate(hipStream_t* stream) { return set(stream, new ihipStream_t{current_device, {}}); }
hipError_t hipEventCreate(hipEvent_t* event) { return set(event, new ihipEvent_t{current_device, {}}); }
hipError_t hipMalloc(void** address, size_t /*bytes*/) { return set(address, &null_streams); }
hipError_t hipFree(void* /*address*/) { return hipSuccess; }
// clang-format on

hipError_t hipDeviceGetName(char* name, int room, hipDevice_t /*device*/) {
  std::snprintf(name, room, "Scripted HIP GPU");
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  stream_of(stream).is_capturing = true;
  capture_is_spoiled = false;
  some_stream_captures = true;
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* /*graph*/) {
  stream_of(stream).is_capturing = false;
  some_stream_captures = false;
  return capture_is_spoiled ? hipErrorStreamCaptureInvalidated : hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return set(status, stream_of(stream).is_capturing ? hipStreamCaptureStatusActive
                                                    : hipStreamCaptureStatusNone);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
  if (!may_ask_about(event)) {
    return hipErrorStreamCaptureUnsupported;
  }
  return event->reached <= Clock::now() ? hipSuccess : hipErrorNotReady;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  event->is_captured = stream_of(stream).is_capturing;
  return event->device == current_device && stream_of(stream).device == current_device
             ? set(&event->reached, std::max(Clock::now(), stream_of(stream).busy_until))
             : hipErrorInvalidHandle;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  std::this_thread::sleep_until(event->reached);
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t end) {
  if (!may_ask_about(start) || !may_ask_about(end)) {
    return hipErrorStreamCaptureUnsupported;
  }
  if (start->device != current_device || end->device != current_device) {
    return hipErrorInvalidHandle;
  }
  return std::max(start->reached, end->reached) > Clock::now()
             ? hipErrorNotReady
             : set(ms,
                   std::chrono::duration<float, std::milli>(end->reached - start->reached).count());
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* /*address*/, int /*value*/, size_t bytes, hipStream_t stream) {
  Clock::time_point& busy_until = stream_of(stream).busy_until;
  return set(&busy_until, std::max(Clock::now(), busy_until) + std::chrono::nanoseconds(bytes));
}
