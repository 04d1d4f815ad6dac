// A benchmark on the HIP stand-in, whose two kernels have a long pause between them.
#include <chrono>
#include <kernlap/bench.hpp>
#include <thread>

#include "opened_hip.hpp"

namespace {

void two_kernels(kernlap::bench::State& state) {
  state.measure([] {
    opened_hip::launch("first", 100'000);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    opened_hip::launch("second", 50'000);
  });
}

KERNLAP_BENCHMARK(two_kernels).on(kernlap::bench::Backend::hip);

}  // namespace

KERNLAP_BENCHMARK_MAIN()
