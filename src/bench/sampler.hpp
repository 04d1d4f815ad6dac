#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analyze/bench_result.hpp"
#include "bench/device.hpp"

namespace kernlap::bench {

struct SamplingRules {
  double precision = 0.01;  ///< half the median's interval, as a share of it
  std::int64_t time_limit_ns = 2'000'000'000;
  bool is_cold = false;
};

/// Measures `call`, and completes `blank` with the figures: once for the whole call, and then for
/// each kernel if it launches several. `after_first` runs when the first call has ended.
std::vector<analyze::BenchResult> sample(Device& device, const SamplingRules& rules,
                                         const analyze::BenchResult& blank,
                                         const std::function<void()>& call,
                                         const std::function<void()>& after_first = {});

}  // namespace kernlap::bench
