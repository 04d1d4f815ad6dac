// Markers split a queue's work into parts, without making the host wait in between.
#include <kernlap/opencl.hpp>

#include "opencl_device.hpp"

int main() {
  const example::Device device;
  cl_command_queue queue = device.queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel spin = device.kernel(example::spin_source, "spin");
  example::set_arguments(spin, cl_long{2000}, device.floats(4096));

  const kernlap::Marker start = kernlap::opencl::mark(queue);
  example::launch(queue, spin, 1024);
  const kernlap::Marker middle = kernlap::opencl::mark(queue);
  example::launch(queue, spin, 4096);
  const kernlap::Marker end = kernlap::opencl::mark(queue);

  std::printf("first %lld ns, second %lld ns\n", static_cast<long long>((middle - start).count()),
              static_cast<long long>(end.measure_from(middle).count()));
}
