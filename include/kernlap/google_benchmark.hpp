// Device time for an existing Google Benchmark. It needs only kernlap::kernlap.
#pragma once

#include <benchmark/benchmark.h>

#include "kernlap/error.hpp"
#include "kernlap/instrument.hpp"

namespace kernlap::bench {

/// In place of `for (auto _ : state) call();`. An iteration's time is the sum of the OpenCL and
/// CUDA kernels that `call` launches. Register the benchmark with ->UseManualTime(). It blocks.
template <class Call>
void time_on_device(::benchmark::State& state, Call call) {
  try {
    KernelInstrument instrument;
    for ([[maybe_unused]] auto iteration : state) {
      instrument.start();
      call();
      instrument.stop();
      const std::vector<KernelLaunch> launches = instrument.own_launches().launches;
      if (launches.empty()) {
        throw Error("the call launched no kernel");
      }
      Duration total{};
      for (const KernelLaunch& launch : launches) {
        total += launch.duration()
                     ? *launch.duration()
                     : throw Error(launch.name + " is " + launch.status + ", and has no time");
      }
      state.SetIterationTime(std::chrono::duration<double>(total).count());
    }
  } catch (const Error& error) {
    state.SkipWithError(error.what());
  }
}

}  // namespace kernlap::bench
