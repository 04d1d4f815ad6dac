// Tells a real change from noise. docs/comparing.md gives the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/inputs/timings.hpp"
#include "compare/statistics.hpp"

namespace kernlap::compare {

enum class Verdict : std::uint8_t { slower, faster, inconclusive, added, removed, same };
std::string_view to_string(Verdict verdict);

struct ComparedRow {
  std::string name;
  std::optional<double> base_ns;
  std::optional<double> new_ns;
  std::optional<double> change;  ///< new / base - 1
  std::optional<ConfidenceInterval> interval;
  Verdict verdict = Verdict::inconclusive;
  std::optional<double> base_launches;  ///< in a run
  std::optional<double> new_launches;
  std::string note;  ///< what would settle it, or why there is no time
};

struct Comparison {
  double threshold = 0;
  std::size_t base_runs = 0;
  std::size_t new_runs = 0;
  std::vector<ComparedRow> rows;  ///< the slower ones first
  /// Shows what a change does outside the kernels. It is in no count, so it fails no build.
  std::optional<ComparedRow> wall_time;
  std::optional<double> geometric_mean_change;
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t count(Verdict verdict) const;
};

struct ComparisonRules {
  double threshold = 0.05;  ///< the smallest change that matters
  double risk = 0.05;       ///< of any interval missing the truth
  bool is_paired = false;   ///< run n of one side was made next to run n of the other
};

Comparison compare(const std::vector<RunTimings>& base, const std::vector<RunTimings>& changed,
                   const ComparisonRules& rules);

}  // namespace kernlap::compare
