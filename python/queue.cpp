#include "queue.hpp"

#include "kernlap/cuda.hpp"
#include "kernlap/hip.hpp"
#include "kernlap/opencl.hpp"
#include "library/cuda_driver.hpp"
#include "library/hip_runtime.hpp"

namespace kernlap::python {
namespace {

class StreamOfUser final : public bench::Device {
 public:
  explicit StreamOfUser(Queue stream) : stream_(std::move(stream)) {
    backend = stream_.backend == "cuda" ? bench::Backend::cuda : bench::Backend::hip;
    name = stream_.backend + " stream";
    resolution_ns = backend == bench::Backend::cuda ? 32 : 1000;
  }
  [[nodiscard]] Marker mark() const override { return stream_.mark(); }
  void flush_cache() override { throw Error("cold runs need an OpenCL queue, or none"); }

 private:
  Queue stream_;
};

}  // namespace

Marker Queue::mark() const {
  if (backend == "opencl") {
    return opencl::mark(reinterpret_cast<opencl::Queue>(handle));
  }
  if (backend == "cuda") {
    std::optional<library::CudaBinding> binding;
    if (device) {
      binding.emplace(library::cuda_driver().primary_context(*device));
    }
    return cuda::mark(reinterpret_cast<cuda::Stream>(handle));
  }
  if (backend == "hip") {
    std::optional<library::HipBinding> binding;
    if (device) {
      binding.emplace(*device);
    }
    return hip::mark(reinterpret_cast<hip::Stream>(handle));
  }
  return cpu::mark();
}

std::unique_ptr<bench::Device> Queue::open_device() const {
  if (backend == "opencl") {
    return bench::device_of_queue(reinterpret_cast<opencl::Queue>(handle));
  }
  if (backend == "cpu") {
    return bench::open_device(bench::Backend::cpu, 0);
  }
  return std::make_unique<StreamOfUser>(*this);
}

}  // namespace kernlap::python
