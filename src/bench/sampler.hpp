// Calls a benchmark again and again, until its time is known well enough.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bench/device.hpp"
#include "compare/bench_result.hpp"

namespace kernlap::bench {

struct SamplingRules {
  double precision = 0.01;  ///< half the median's interval, as a share of it
  std::int64_t time_limit_ns = 2'000'000'000;
  bool is_cold = false;
};

/// Measures `call`, and completes `blank` with the figures: once for the whole call, and then for
/// each kernel if it launches several. `after_first` runs when the first call has ended.
std::vector<compare::BenchResult> sample(Device& device, const SamplingRules& rules,
                                         const compare::BenchResult& blank,
                                         const std::function<void()>& call,
                                         const std::function<void()>& after_first = {});

/// How many calls make a sample that keeps the device busy and dwarfs the steps of its clock, but
/// takes no more than 10 ms. The times are those of one call.
double ideal_batch(double ns, double host_ns, std::int64_t resolution_ns, bool runs_in_the_call);
/// Whether the median's 95% interval is within this share of it.
bool is_precise(const std::vector<double>& samples, double precision);
/// Says what the median of a result's samples hides.
void add_notes(compare::BenchResult& result, std::int64_t resolution_ns, bool uses_markers);

}  // namespace kernlap::bench
