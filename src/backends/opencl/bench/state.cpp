// The members of bench::State that hand a benchmark its OpenCL objects.
#include "backends/opencl/device.hpp"
#include "bench/runner.hpp"

namespace kernlap::bench {
namespace {

const opencl::OpenclDevice& as_opencl(const backends::Device& device) {
  const auto* found = dynamic_cast<const opencl::OpenclDevice*>(&device);
  if (found == nullptr) {
    throw Error("this is no OpenCL benchmark; register it with .on(Backend::opencl)");
  }
  return *found;
}

}  // namespace

_cl_device_id* State::opencl_device() const {
  return as_opencl(trial_.device).id();
}

_cl_context* State::opencl_context() const {
  return as_opencl(trial_.device).context();
}

_cl_command_queue* State::opencl_queue() const {
  return as_opencl(trial_.device).queue();
}

}  // namespace kernlap::bench
