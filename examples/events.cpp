// Times commands by their own events. That works across queues, and leaves their order alone.
#include <kernlap/opencl.hpp>

#include "opencl_device.hpp"

int main() {
  const example::Device device;
  cl_kernel spin = device.kernel(example::spin_source, "spin");
  example::set_arguments(spin, cl_long{2000}, device.floats(1024));

  cl_event first = nullptr;
  example::launch(device.queue(CL_QUEUE_PROFILING_ENABLE), spin, 1024, 0, &first);
  clWaitForEvents(1, &first);
  cl_event second = nullptr;
  example::launch(device.queue(CL_QUEUE_PROFILING_ENABLE), spin, 1024, 0, &second);

  using kernlap::opencl::end_of;
  using kernlap::opencl::start_of;
  const kernlap::Duration one_kernel = end_of(second) - start_of(second);
  const kernlap::Duration both_kernels = end_of(second) - start_of(first);

  std::printf("one kernel %lld ns, both %lld ns\n", static_cast<long long>(one_kernel.count()),
              static_cast<long long>(both_kernels.count()));
}
