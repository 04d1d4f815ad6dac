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

/// The rows of a comparison are listed in this order.
enum class Verdict : std::uint8_t { slower, failed, faster, inconclusive, added, removed, same };
std::string_view to_string(Verdict verdict);

enum class Statistic : std::uint8_t { median, mean, total, p95, p99 };
std::string_view to_string(Statistic statistic);

/// What a total is taken over, so that both sides hold the same work.
enum class Basis : std::uint8_t {
  run,
  step,
  call,  ///< there are no totals: the files are benchmarks, or windows that hold different work
};
std::string_view to_string(Basis basis);

/// One figure on both sides, such as the median of a kernel's GPU time.
struct Measure {
  Metric metric = Metric::gpu;
  Statistic statistic = Statistic::median;
  std::optional<double> base_ns;
  std::optional<double> new_ns;
  std::optional<double> change;  ///< new / base - 1
  std::optional<ConfidenceInterval> interval;
  Verdict verdict = Verdict::inconclusive;
  /// It is inconclusive, and has grown beyond the threshold by more than the clock can explain.
  bool may_be_slower = false;
  /// Of each side, to settle an inconclusive verdict. None where more runs would not help.
  std::optional<std::size_t> more_runs;
  std::string note;  ///< what would settle it

  /// A tail is shown, but gives no row its verdict.
  [[nodiscard]] bool is_tail() const {
    return statistic == Statistic::p95 || statistic == Statistic::p99;
  }
  /// What tells it from the main measure of its row: "total", "batch GPU time".
  [[nodiscard]] std::string label_beside(const Measure& main) const;
};

struct ComparedRow {
  std::string name;
  Verdict verdict = Verdict::inconclusive;
  /// Never empty. The first is the main one: the usual time of one launch or call.
  std::vector<Measure> measures = std::vector<Measure>(1);
  std::size_t deciding = 0;             ///< the measure that gave the verdict
  std::optional<double> base_launches;  ///< in a run
  std::optional<double> new_launches;
  std::string note;  ///< what would settle it, or why there is no time

  [[nodiscard]] const Measure& main() const { return measures.front(); }
  [[nodiscard]] const Measure& decider() const { return measures[deciding]; }
  [[nodiscard]] bool was_compared() const { return decider().base_ns && decider().new_ns; }
  [[nodiscard]] bool has_slower_tail() const;
};

/// The wall time of traces, or one of its parts.
struct OverallRow {
  Part part = Part::wall;
  ComparedRow row;
};

struct Comparison {
  double threshold = 0;
  std::vector<std::string> base_sources;  ///< one for each run
  std::vector<std::string> new_sources;
  Basis basis = Basis::run;
  bool is_of_traces = false;
  bool is_by_operator = false;
  std::vector<ComparedRow> rows;     ///< the slower ones first
  std::vector<std::string> skipped;  ///< the names that ran on neither side
  /// Shows what a change does outside the kernels. These are in no count.
  std::vector<OverallRow> overall;
  /// The part that accounts for most of a change in the wall time beyond the threshold.
  std::optional<Part> main_change;
  std::optional<double> geometric_mean_change;
  std::vector<std::string> warnings;  ///< if nothing was compared, the last one says why

  [[nodiscard]] std::size_t count(Verdict verdict) const;
  [[nodiscard]] bool compared_anything() const;
  [[nodiscard]] bool has_regression() const;
  /// Null unless both sides have it.
  [[nodiscard]] const ComparedRow* part(Part which) const;
};

enum class RowKind : std::uint8_t { automatic, kernel, framework_operator };

struct ComparisonRules {
  double threshold = 0.05;      ///< the smallest change that matters
  double risk = 0.05;           ///< that an interval misses; twice that of any false alarm
  bool is_paired = false;       ///< run n of one side was made next to run n of the other
  std::vector<Metric> metrics;  ///< the first that both sides hold is compared; if empty, all are
  RowKind rows = RowKind::automatic;
};

/// Each side has at least one run. Throws Error if the rules ask for operators and there are none.
Comparison compare(Runs base, Runs changed, const ComparisonRules& rules);

}  // namespace kernlap::compare
