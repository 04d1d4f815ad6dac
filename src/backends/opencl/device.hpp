// An OpenCL device with one queue, as the benchmark harness uses it.
#pragma once

#include <memory>

#include "backends/device.hpp"
#include "backends/opencl/loader.hpp"

namespace kernlap::opencl {

class OpenclDevice final : public backends::Device {
 public:
  /// Retains the queue, which must have profiling, and with it the queue's context.
  explicit OpenclDevice(cl_command_queue profiled_queue);
  /// Makes a context and a queue on the device that has this index in opencl_devices().
  static std::unique_ptr<OpenclDevice> open(int device_index);

  [[nodiscard]] Marker mark() const override;
  void flush_cache() override;
  void touch_queue() override;

  [[nodiscard]] cl_device_id id() const { return id_; }
  [[nodiscard]] cl_context context() const { return context_; }
  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

 private:
  const cl_icd_dispatch& api_ = loader();
  cl_device_id id_ = nullptr;
  cl_context context_ = nullptr;
  std::shared_ptr<_cl_context> own_context_;  ///< null if the queue is the user's
  std::shared_ptr<_cl_command_queue> queue_;
  std::shared_ptr<_cl_mem> flush_buffer_;
};

}  // namespace kernlap::opencl
