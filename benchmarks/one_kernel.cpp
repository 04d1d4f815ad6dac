// One kernel under the harness, or with `google` as the first argument under Google Benchmark. With
// `plain PERCENT`, it launches two kernels, the first with that much of the usual work.
#include <benchmark/benchmark.h>

#include <fstream>
#include <kernlap/bench.hpp>
#include <string>

#include "opencl_device.hpp"

namespace {

constexpr cl_long usual_rounds = 60'000;

cl_kernel spin_on(const example::Device& device) {
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  example::set_arguments(kernel, usual_rounds, device.floats(1));
  return kernel;
}

void with_harness(kernlap::bench::State& state) {
  example::Device device;
  device.context = state.opencl_context();
  state.measure(
      [&, kernel = spin_on(device)] { example::launch(state.opencl_queue(), kernel, 1); });
}
KERNLAP_BENCHMARK(with_harness).on(kernlap::bench::Backend::opencl);

void with_google(benchmark::State& state) {
  static const example::Device device;
  static cl_command_queue queue = device.queue();
  static cl_kernel kernel = spin_on(device);
  for ([[maybe_unused]] auto iteration : state) {
    example::launch(queue, kernel, 1);
    clFinish(queue);
  }
}
BENCHMARK(with_google)->UseRealTime();

/// Thousands of runs are made, so the first saves its binary in the current folder for the rest.
cl_program saved_program(const example::Device& device) {
  std::ifstream saved("kernels.bin", std::ios::binary);
  std::vector<unsigned char> binary(std::istreambuf_iterator<char>(saved), {});
  unsigned char* bytes = binary.data();
  size_t size = binary.size();
  const std::string both = std::string("#define spin changed\n") + example::spin_source +
                           "\n#undef spin\n#define spin other\n" + example::spin_source;
  const char* source = both.c_str();
  cl_program program =
      saved ? clCreateProgramWithBinary(device.context, 1, &device.id, &size,
                                        const_cast<const unsigned char**>(&bytes), nullptr, nullptr)
            : clCreateProgramWithSource(device.context, 1, &source, nullptr, nullptr);
  example::check(clBuildProgram(program, 1, &device.id, "", nullptr, nullptr), "clBuildProgram");
  if (!saved) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    binary.resize(size);
    bytes = binary.data();
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
    std::ofstream("kernels.bin", std::ios::binary) << std::string(binary.begin(), binary.end());
  }
  return program;
}

void launch_two(cl_long percent) {
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_program program = saved_program(device);
  cl_kernel changed = clCreateKernel(program, "changed", nullptr);
  cl_kernel other = clCreateKernel(program, "other", nullptr);
  example::set_arguments(changed, usual_rounds * percent / 100, device.floats(1));
  example::set_arguments(other, usual_rounds, device.floats(1));
  for (int round = 0; round < 15; ++round) {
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
