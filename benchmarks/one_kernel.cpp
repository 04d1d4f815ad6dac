// One kernel under the harness, or with `google` as the first argument under Google Benchmark. With
// `plain PERCENT`, it launches two kernels, the first with that much of the usual work.
#include <benchmark/benchmark.h>

#include <kernlap/bench.hpp>
#include <string>

#include "opencl_device.hpp"

namespace {

constexpr cl_long usual_rounds = 60'000;

cl_kernel spin_on(const example::Device& device, const std::string& name, cl_long rounds) {
  cl_kernel kernel = device.kernel(example::spin_source, name.c_str(), ("-Dspin=" + name).c_str());
  example::set_arguments(kernel, rounds, device.floats(1));
  return kernel;
}

void with_harness(kernlap::bench::State& state) {
  example::Device device;
  device.context = state.opencl_context();
  state.measure([&, kernel = spin_on(device, "one", usual_rounds)] {
    example::launch(state.opencl_queue(), kernel, 1);
  });
}
KERNLAP_BENCHMARK(with_harness).on(kernlap::bench::Backend::opencl);

void with_google(benchmark::State& state) {
  static const example::Device device;
  static cl_command_queue queue = device.queue();
  static cl_kernel kernel = spin_on(device, "one", usual_rounds);
  for ([[maybe_unused]] auto iteration : state) {
    example::launch(queue, kernel, 1);
    clFinish(queue);
  }
}
BENCHMARK(with_google)->UseRealTime();

void launch_two(cl_long percent) {
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel changed = spin_on(device, "changed", usual_rounds * percent / 100);
  cl_kernel other = spin_on(device, "other", usual_rounds);
  for (int round = 0; round < 20; ++round) {
    example::launch(queue, changed, 1);
    example::launch(queue, other, 1);
  }
  clFinish(queue);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "plain") {
    launch_two(std::stol(argv[2]));
  } else if (mode == "google") {
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
  } else {
    return kernlap::bench::run(argc, argv);
  }
}
