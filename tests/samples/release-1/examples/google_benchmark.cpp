// An existing Google Benchmark, with device time in place of host time.
#include <kernlap/google_benchmark.hpp>

#include "opencl_device.hpp"

namespace {

void spin_on_device(benchmark::State& state) {
  static const example::Device device;
  static cl_command_queue queue = device.queue();
  static cl_kernel spin = device.kernel(example::spin_source, "spin");
  static cl_mem data = device.floats(256);
  example::set_arguments(spin, cl_long{state.range(0)}, data);
  kernlap::bench::time_on_device(state, [&] { example::launch(queue, spin, 256); });
}
BENCHMARK(spin_on_device)->Arg(1000)->UseManualTime();

}  // namespace

BENCHMARK_MAIN();
