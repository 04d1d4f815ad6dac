// Decides which variants are worth more samples, and which is the fastest. It only sees times, so
// it can be tested without a device.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "bench/tuning/variant.hpp"
#include "bench/tuning/worker.hpp"

namespace kernlap::bench::tuning {

/// Times `calls` calls of a variant. What it throws passes through.
using TakeSample = std::function<Sample(Variant& variant, std::uint64_t calls)>;

struct RaceRules {
  double precision = 0.01;
  std::int64_t time_limit_ns = 0;  ///< for each variant
  std::int64_t resolution_ns = 1;  ///< of the device's clock
  bool is_cold = false;
};

/// Takes a few samples of a variant that has had its first call, and fewer still once it is clearly
/// slower than `best_ns`, the least time of any variant so far.
void screen(Variant& variant, std::optional<double> best_ns, const RaceRules& rules,
            const TakeSample& take);

/// Those of the screened variants that might be the fastest, the most promising first.
std::vector<Variant*> choose_finalists(std::vector<Variant*> measured);

/// Measures the entrants anew, in turns, so that a change of the machine's speed hits all alike.
/// One leaves the race once it is shown to be slower than the leader by more than the precision.
/// Returns those that never did, the fastest first. It ends after about `most_ns` at the latest.
std::vector<Variant*> race(const std::vector<Variant*>& entrants, const RaceRules& rules,
                           std::int64_t most_ns, const TakeSample& take);

}  // namespace kernlap::bench::tuning
