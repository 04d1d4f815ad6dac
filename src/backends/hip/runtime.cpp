#include "backends/hip/runtime.hpp"

#include <fmt/core.h>

#include <array>

#include "backends/hip/names.hpp"
#include "backends/vendor_library.hpp"
#include "kernlap/error.hpp"

namespace kernlap::hip {
namespace {

HipRuntime load_hip() {
  const base::Library library = open_hip_library();
  const auto find = backends::finder(library, "HIP runtime");
  HipRuntime runtime{};
  find("hipGetErrorName", runtime.error_name);
  find("hipRuntimeGetVersion", runtime.version);
  find("hipGetDeviceCount", runtime.device_count);
  find("hipDeviceGetName", runtime.device_name);
  find("hipGetDevice", runtime.current_device);
  find("hipSetDevice", runtime.set_device);
  find("hipGetStreamDeviceId", runtime.stream_device);
  find("hipEventCreate", runtime.create_event);
  find("hipEventRecord", runtime.record_event);
  find("hipEventQuery", runtime.query_event);
  find("hipEventSynchronize", runtime.wait_for_event);
  find("hipEventElapsedTime", runtime.elapsed_ms);
  find("hipEventDestroy", runtime.destroy_event);
  find("hipMalloc", runtime.allocate);
  find("hipFree", runtime.release);
  find("hipMemsetAsync", runtime.fill);
  library.find("hipStreamIsCapturing", runtime.capture_status);
  library.find("hipThreadExchangeStreamCaptureMode", runtime.exchange_capture_mode);
  int count = 0;
  runtime.check(runtime.device_count(&count), "hipGetDeviceCount");
  return runtime;
}

}  // namespace

base::Library open_hip_library() {
  return base::Library::providing("hipEventRecord", {runtime_names.begin(), runtime_names.end()});
}

const HipRuntime& hip_runtime() {
  static const HipRuntime runtime = load_hip();
  return runtime;
}

void HipRuntime::check(int code, const char* call) const {
  if (code != 0) {
    throw Error(fmt::format("{} failed with {} ({})", call, error_name(code), code));
  }
}

std::string HipRuntime::name_of(int device) const {
  std::array<char, 256> name{};
  device_name(name.data(), name.size() - 1, device);
  return name.data();
}

HipBinding::HipBinding(int device) {
  const HipRuntime& runtime = hip_runtime();
  int current = 0;
  runtime.check(runtime.current_device(&current), "hipGetDevice");
  if (current != device) {
    runtime.check(runtime.set_device(device), "hipSetDevice");
    callers_ = current;
  }
}

HipBinding::~HipBinding() {
  if (callers_ >= 0) {
    hip_runtime().set_device(callers_);
  }
}

}  // namespace kernlap::hip
