// Benchmarks whose true times are known, for the scripted drivers.
#include <dlfcn.h>

#include <kernlap/bench.hpp>
#include <stdexcept>
#include <thread>

#include "opencl_device.hpp"

namespace {

using kernlap::bench::Backend;
using kernlap::bench::State;

auto launch_of(State& state, const char* name, cl_command_queue other_queue = nullptr) {
  const char* source = "";
  cl_kernel kernel = clCreateKernel(
      clCreateProgramWithSource(state.opencl_context(), 1, &source, nullptr, nullptr), name,
      nullptr);
  return [kernel, queue = other_queue != nullptr ? other_queue : state.opencl_queue()](cl_long ns) {
    example::set_arguments(kernel, ns);
    example::launch(queue, kernel, 1);
  };
}

void steady(State& state) {
  state.set_items(1000);
  state.measure([launch = launch_of(state, "k"), ns = state.integer("ns")] { launch(ns); });
}

void two_kernels(State& state) {
  state.measure([first = launch_of(state, "pack"), second = launch_of(state, "multiply")] {
    first(20'000);
    second(50'000);
    second(50'000);
  });
}

void synchronises(State& state) {
  state.measure([&, launch = launch_of(state, "k")] {
    launch(100'000);
    clFinish(state.opencl_queue());
  });
}

void compiles_first(State& state) {
  int calls = 0;
  state.measure(
      [&, launch = launch_of(state, "k")] { launch(++calls == 1 ? 30'000'000 : 100'000); });
}

void launches_only_at_first(State& state) {
  bool is_first = true;
  state.measure([&, launch = launch_of(state, "k")] {
    if (std::exchange(is_first, false)) {
      launch(1000);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
}

void throttles(State& state) {
  cl_long ns = 100'000;
  state.measure([&, launch = launch_of(state, "k")] { launch(ns += 1000); });
}

void slow_now_and_then(State& state) {
  int calls = 0;
  state.measure([&, step = launch_of(state, "step"), save = launch_of(state, "save")] {
    step(100'000);
    if (++calls % 10 == 0) {
      save(1'000'000);
    }
  });
}

/// The call has a helper thread launch on the benchmark's queue, while a stranger uses another.
void beside_a_stranger(State& state) {
  cl_command_queue other_queue = clCreateCommandQueue(state.opencl_context(), state.opencl_device(),
                                                      CL_QUEUE_PROFILING_ENABLE, nullptr);
  state.measure([ours = launch_of(state, "k"), theirs = launch_of(state, "k", other_queue)] {
    std::thread(ours, 100'000).join();
    std::thread(theirs, 50'000).join();
  });
}

void throws(State& /*state*/) {
  throw std::runtime_error("no input file");
}

void is_wrong(State& state) {
  state.check([] { return false; });
  state.measure([] {});
}

void on_cuda(State& state) {
  using Launch = int (*)(const char*, int, int, int, int, int, int, int, void*, void*, void*);
  const auto launch =
      reinterpret_cast<Launch>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
  state.measure([&] {
    launch("k", 1, 1, 1, 1, 1, 1, 100'000 * (1 + state.device_index()), nullptr, nullptr, nullptr);
  });
}

void on_hip(State& state) {
  const auto fill = reinterpret_cast<int (*)(void*, int, size_t, void*)>(
      dlsym(dlopen("libamdhip64.so.7", RTLD_NOW), "hipMemsetAsync"));
  state.measure([&] { fill(nullptr, 0, 1'000'000, nullptr); });
}

KERNLAP_BENCHMARK(throws);
KERNLAP_BENCHMARK(is_wrong);
KERNLAP_BENCHMARK(steady).on(Backend::opencl).integers("ns", {100'000, 0});
KERNLAP_BENCHMARK(two_kernels).on(Backend::opencl);
KERNLAP_BENCHMARK(synchronises).on(Backend::opencl);
KERNLAP_BENCHMARK(compiles_first).on(Backend::opencl);
KERNLAP_BENCHMARK(launches_only_at_first).on(Backend::opencl);
KERNLAP_BENCHMARK(throttles).on(Backend::opencl);
KERNLAP_BENCHMARK(slow_now_and_then).on(Backend::opencl);
KERNLAP_BENCHMARK(beside_a_stranger).on(Backend::opencl);
KERNLAP_BENCHMARK(on_cuda).on(Backend::cuda);
KERNLAP_BENCHMARK(on_hip).on(Backend::hip);

}  // namespace

KERNLAP_BENCHMARK_MAIN()
