#include "backends/opencl/device.hpp"

#include "kernlap/opencl.hpp"

namespace kernlap::opencl {

OpenclDevice::OpenclDevice(cl_command_queue profiled_queue) {
  check_opencl(api_.clRetainCommandQueue(profiled_queue), "clRetainCommandQueue");
  queue_ = {profiled_queue, api_.clReleaseCommandQueue};
  id_ = opencl_info<cl_device_id>(api_.clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE);
  context_ = opencl_info<cl_context>(api_.clGetCommandQueueInfo, queue(), CL_QUEUE_CONTEXT);
  name = opencl_device_text(id_, CL_DEVICE_NAME);
  driver = opencl_device_text(id_, CL_DRIVER_VERSION);
  const auto type = opencl_info<cl_device_type>(api_.clGetDeviceInfo, id_, CL_DEVICE_TYPE);
  is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  resolution_ns = static_cast<std::int64_t>(
      opencl_info<size_t>(api_.clGetDeviceInfo, id_, CL_DEVICE_PROFILING_TIMER_RESOLUTION));
  has_captured_kernels = true;
}

std::unique_ptr<OpenclDevice> OpenclDevice::open(int device_index) {
  const OpenclQueue own(opencl_devices().at(device_index));
  auto device = std::make_unique<OpenclDevice>(own.queue.get());
  device->own_context_ = own.context;
  return device;
}

Marker OpenclDevice::mark() const {
  return opencl::mark(queue());
}

void OpenclDevice::touch_queue() {
  const cl_uint word = 0;
  const auto buffer = opencl_make("allocating a word", api_.clCreateBuffer, api_.clReleaseMemObject,
                                  context_, cl_mem_flags{CL_MEM_READ_WRITE}, sizeof word, nullptr);
  check_opencl(api_.clEnqueueFillBuffer(queue(), buffer.get(), &word, sizeof word, 0, sizeof word,
                                        0, nullptr, nullptr),
               "clEnqueueFillBuffer");
  mark().synchronize();
}

void OpenclDevice::flush_cache() {
  cl_ulong cache_bytes = 0;
  api_.clGetDeviceInfo(id_, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache_bytes, &cache_bytes,
                       nullptr);
  // GPUs report their first-level caches here, which are not their largest.
  const std::size_t bytes = is_cpu && cache_bytes != 0 ? 2 * cache_bytes : usual_flush_bytes;
  if (!flush_buffer_) {
    flush_buffer_ = opencl_make("allocating memory to flush the cache", api_.clCreateBuffer,
                                api_.clReleaseMemObject, context_, cl_mem_flags{CL_MEM_READ_WRITE},
                                bytes, nullptr);
  }
  const cl_uint pattern = 0x01020304;
  check_opencl(api_.clEnqueueFillBuffer(queue(), flush_buffer_.get(), &pattern, sizeof pattern, 0,
                                        bytes, 0, nullptr, nullptr),
               "flushing the cache");
}

}  // namespace kernlap::opencl
