// The whole of `kernlap bench`: from the user's settings to the report.
#pragma once

#include <optional>
#include <string>

#include "bench/runner.hpp"
#include "bench/tuning/settings.hpp"

namespace kernlap::bench::tuning {

/// How to search, as the user typed it.
struct SweepOptions {
  RunnerOptions runner;
  std::optional<std::string> budget;
  std::optional<std::string> timeout;
  std::optional<std::string> jobs;
  std::string journal;
  bool measures_all = false;
  bool only_builds = false;
};

/// Searches each problem on each device, and writes the report. Returns 1 if a variant failed or a
/// problem has no winner, and else 0. Throws Error for bad input. Call it while the process has one
/// thread and has loaded no driver.
int run_sweep(const SpaceSettings& settings, const SweepOptions& options);

}  // namespace kernlap::bench::tuning
