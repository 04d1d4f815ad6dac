// Turns what a search has found into the rows and the conclusion of a benchmark report.
#pragma once

#include <optional>
#include <string>

#include "bench/tuning/search.hpp"
#include "compare/bench_result.hpp"

namespace kernlap::bench::tuning {

/// One search, and where it ran.
struct FinishedSearch {
  const Problem* problem;
  DeviceFacts device;
  /// Set if the sweep has several devices, so that the names of their variants differ.
  std::optional<int> device_axis;
  SearchResult result;
};

struct SweepFacts {
  std::string backend;
  bool is_cold = false;
  bool only_builds = false;
};

/// Adds a row for each variant that was tried, and an outcome for each search.
void add_results(const Plan& plan, const SweepFacts& sweep,
                 const std::vector<FinishedSearch>& searches, compare::BenchReport& report);

}  // namespace kernlap::bench::tuning
