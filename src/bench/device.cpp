#include "bench/device.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/process.hpp"
#include "kernlap/cuda.hpp"
#include "kernlap/hip.hpp"
#include "kernlap/opencl.hpp"
#include "library/cuda_driver.hpp"
#include "library/hip_runtime.hpp"
#include "library/opencl_loader.hpp"

namespace kernlap::bench {
namespace {

using library::check_opencl;
using library::opencl_info;

/// For a device that does not tell its largest cache.
constexpr std::size_t usual_flush_bytes = 128 << 20;

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    name = base::processor_name();
    driver = "none";
    resolution_ns = 100;  // with the cost of reading the clock
  }
  [[nodiscard]] Marker mark() const override { return cpu::mark(); }
  void flush_cache() override {
    junk_.resize(usual_flush_bytes);
    for (std::size_t at = 0; at < junk_.size(); at += 64) {
      ++junk_[at];
    }
  }

 private:
  std::vector<unsigned char> junk_;
};

class OpenclDevice final : public Device {
 public:
  explicit OpenclDevice(cl_command_queue queue) {
    check_opencl(api_.clRetainCommandQueue(queue), "clRetainCommandQueue");
    queue_ = {queue, api_.clReleaseCommandQueue};
    backend = Backend::opencl;
    opencl_queue = queue;
    opencl_device = opencl_info<cl_device_id>(api_.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    opencl_context = opencl_info<cl_context>(api_.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
    name = library::opencl_device_text(opencl_device, CL_DEVICE_NAME);
    driver = library::opencl_device_text(opencl_device, CL_DRIVER_VERSION);
    is_cpu = (opencl_info<cl_device_type>(api_.clGetDeviceInfo, opencl_device, CL_DEVICE_TYPE) &
              CL_DEVICE_TYPE_CPU) != 0;
    resolution_ns = static_cast<std::int64_t>(opencl_info<size_t>(
        api_.clGetDeviceInfo, opencl_device, CL_DEVICE_PROFILING_TIMER_RESOLUTION));
  }

  [[nodiscard]] Marker mark() const override { return opencl::mark(opencl_queue); }

  void flush_cache() override {
    cl_ulong cache_bytes = 0;
    api_.clGetDeviceInfo(opencl_device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache_bytes,
                         &cache_bytes, nullptr);
    // GPUs report their first-level caches here.
    const std::size_t bytes = is_cpu && cache_bytes != 0 ? 2 * cache_bytes : usual_flush_bytes;
    if (!junk_) {
      junk_ = library::opencl_make("allocating memory to flush the cache", api_.clCreateBuffer,
                                   api_.clReleaseMemObject, opencl_context,
                                   cl_mem_flags{CL_MEM_READ_WRITE}, bytes, nullptr);
    }
    const cl_uint pattern = 0x01020304;
    check_opencl(api_.clEnqueueFillBuffer(opencl_queue, junk_.get(), &pattern, sizeof pattern, 0,
                                          bytes, 0, nullptr, nullptr),
                 "flushing the cache");
  }

  std::shared_ptr<_cl_context> own_context;

 private:
  const cl_icd_dispatch& api_ = library::opencl();
  std::shared_ptr<_cl_command_queue> queue_;
  std::shared_ptr<_cl_mem> junk_;
};

/// CUDA or HIP, on the default stream.
template <class Api, class Binding, class Address, auto Mark>
class StreamDevice final : public Device {
 public:
  StreamDevice(Backend chosen, const Api& api, int device, auto owner, std::size_t flush_bytes)
      : api_(api), binding_(owner), flush_bytes_(flush_bytes) {
    int version = 0;
    api.version(&version);
    backend = chosen;
    name = api.name_of(device);
    driver = std::to_string(version);
    resolution_ns = chosen == Backend::cuda ? 32 : 1000;  // of CUPTI's stamps, and of HIP's events
  }
  StreamDevice(const StreamDevice&) = delete;
  StreamDevice& operator=(const StreamDevice&) = delete;
  ~StreamDevice() override {
    if (junk_ != Address{}) {
      api_.release(junk_);
    }
  }

  [[nodiscard]] Marker mark() const override { return Mark(nullptr); }
  void flush_cache() override {
    if (junk_ == Address{}) {
      api_.check(api_.allocate(&junk_, flush_bytes_), "allocating memory to flush the cache");
    }
    api_.check(api_.fill(junk_, 1, flush_bytes_, nullptr), "flushing the cache");
  }

 private:
  const Api& api_;
  Binding binding_;
  std::size_t flush_bytes_;
  Address junk_{};
};

std::unique_ptr<Device> open_opencl(int index) {
  const library::OpenclQueue own(library::opencl_devices().at(index));
  auto opened = std::make_unique<OpenclDevice>(own.queue.get());
  opened->own_context = own.context;
  return opened;
}

std::unique_ptr<Device> open_cuda(int index) {
  const library::CudaDriver& api = library::cuda_driver();
  constexpr int l2_cache_size = 38;
  int cache_bytes = 0;
  api.device_attribute(&cache_bytes, l2_cache_size, index);
  return std::make_unique<
      StreamDevice<library::CudaDriver, library::CudaBinding, unsigned long long, cuda::mark>>(
      Backend::cuda, api, index, api.primary_context(index),
      cache_bytes > 0 ? 2 * static_cast<std::size_t>(cache_bytes) : usual_flush_bytes);
}

}  // namespace

const char* to_string(Backend backend) {
  return std::array{"cpu", "opencl", "cuda", "hip"}.at(static_cast<std::size_t>(backend));
}

int device_count(Backend backend) {
  int count = 1;
  if (backend == Backend::opencl) {
    count = static_cast<int>(library::opencl_devices().size());
  } else if (backend == Backend::cuda) {
    library::cuda_driver().device_count(&count);
  } else if (backend == Backend::hip) {
    library::hip_runtime().device_count(&count);
  }
  return count > 0 ? count
                   : throw Error(std::string("there is no ") + to_string(backend) + " device");
}

std::unique_ptr<Device> open_device(Backend backend, int index) {
  std::unique_ptr<Device> device;
  if (backend == Backend::opencl) {
    device = open_opencl(index);
  } else if (backend == Backend::cuda) {
    device = open_cuda(index);
  } else if (backend == Backend::hip) {
    device =
        std::make_unique<StreamDevice<library::HipRuntime, library::HipBinding, void*, hip::mark>>(
            backend, library::hip_runtime(), index, index, 4 * usual_flush_bytes);
  } else {
    device = std::make_unique<CpuDevice>();
  }
  device->index = index;
  return device;
}

std::unique_ptr<Device> device_of_queue(cl_command_queue queue) {
  return std::make_unique<OpenclDevice>(queue);
}

}  // namespace kernlap::bench
