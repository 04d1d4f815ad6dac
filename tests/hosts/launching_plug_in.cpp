// A plug-in that launches 50 kernels as it is loaded.
#include "opencl_device.hpp"

namespace {

[[gnu::constructor(1000)]] void launch_kernels() {
  const example::Device device;
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  cl_command_queue queue = device.queue();
  for (int launch = 0; launch < 50; ++launch) {
    example::launch(queue, kernel, 1);
  }
  clFinish(queue);
}

}  // namespace
