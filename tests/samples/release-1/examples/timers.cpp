// A scoped timer, and one function that times work on the CPU or on a device.
#include <iostream>
#include <kernlap/kernlap.hpp>
#include <kernlap/opencl.hpp>

#include "opencl_device.hpp"

namespace {

kernlap::Duration time_of(kernlap::Timer& timer, const auto& work) {
  timer.start();
  work();
  timer.stop();  // does not block
  return timer.elapsed();
}

}  // namespace

int main() {
  const kernlap::ScopedTimer whole{"whole program"};  // reports at the end of main
  const example::Device device;
  cl_command_queue queue = device.queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel spin = device.kernel(example::spin_source, "spin");
  example::set_arguments(spin, cl_long{2000}, device.floats(1024));

  kernlap::cpu::Timer on_host("enqueue");
  kernlap::opencl::Timer on_device(queue, "spin");
  const auto launch = [&] { example::launch(queue, spin, 1024); };
  std::cout << "enqueueing takes " << time_of(on_host, launch).count() << " ns\n";
  std::cout << "running takes " << time_of(on_device, launch).count() << " ns\n";
  std::cout << whole << " so far\n";
}
