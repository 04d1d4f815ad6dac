#include "backends/cuda/driver.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <mutex>

#include "backends/cuda/names.hpp"
#include "backends/vendor_library.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cuda {
namespace {

CudaDriver load_cuda() {
  const base::Library library = base::Library::load(driver_name);
  const auto find = backends::finder(library, "CUDA driver");
  CudaDriver driver{};
  find("cuInit", driver.init);
  find("cuDriverGetVersion", driver.version);
  find("cuGetErrorName", driver.error_name);
  find("cuDeviceGetCount", driver.device_count);
  find("cuDeviceGet", driver.device_at);
  find("cuDeviceGetName", driver.device_name);
  find("cuDeviceGetAttribute", driver.device_attribute);
  find("cuDevicePrimaryCtxRetain", driver.retain_primary);
  find("cuCtxGetCurrent", driver.current_context);
  find("cuCtxPushCurrent_v2", driver.push_context);
  find("cuCtxPopCurrent_v2", driver.pop_context);
  find("cuCtxGetDevice", driver.context_device);
  find("cuStreamGetCtx", driver.stream_context);
  find("cuEventCreate", driver.create_event);
  find("cuEventRecord", driver.record_event);
  find("cuEventQuery", driver.query_event);
  find("cuEventSynchronize", driver.wait_for_event);
  if (!library.find("cuEventElapsedTime_v2", driver.elapsed_ms)) {
    find("cuEventElapsedTime", driver.elapsed_ms);
  }
  find("cuEventDestroy_v2", driver.destroy_event);
  find("cuMemAlloc_v2", driver.allocate);
  find("cuMemFree_v2", driver.release);
  find("cuMemsetD8Async", driver.fill);
  library.find("cuStreamIsCapturing", driver.capture_status);
  library.find("cuThreadExchangeStreamCaptureMode", driver.exchange_capture_mode);
  driver.check(driver.init(0), "cuInit");
  return driver;
}

}  // namespace

const CudaDriver& cuda_driver() {
  static const CudaDriver driver = load_cuda();
  return driver;
}

void CudaDriver::check(int code, const char* call) const {
  if (code != 0) {
    const char* name = nullptr;
    error_name(code, &name);
    throw Error(
        fmt::format("{} failed with {} ({})", call, name != nullptr ? name : "a CUDA error", code));
  }
}

std::string CudaDriver::name_of(int device) const {
  std::array<char, 256> name{};
  device_name(name.data(), name.size() - 1, device);
  return name.data();
}

CUctx_st* CudaDriver::primary_context(int index) const {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, CUctx_st*>;
  const std::lock_guard lock(mutex);
  CUctx_st*& context = contexts[index];
  if (context == nullptr) {
    int count = 0;
    check(device_count(&count), "cuDeviceGetCount");
    if (index < 0 || index >= count) {
      throw Error(fmt::format("there is no CUDA device {}; this process sees {}", index, count));
    }
    int device = 0;
    check(device_at(&device, index), "cuDeviceGet");
    check(retain_primary(&context, device), "cuDevicePrimaryCtxRetain");
  }
  return context;
}

CudaBinding::CudaBinding(CUctx_st* context) {
  const CudaDriver& driver = cuda_driver();
  CUctx_st* current = nullptr;
  driver.check(driver.current_context(&current), "cuCtxGetCurrent");
  if (current != context) {
    driver.check(driver.push_context(context), "cuCtxPushCurrent");
    has_pushed_ = true;
  }
}

CudaBinding::~CudaBinding() {
  if (CUctx_st* ours = nullptr; has_pushed_) {
    cuda_driver().pop_context(&ours);
  }
}

}  // namespace kernlap::cuda
