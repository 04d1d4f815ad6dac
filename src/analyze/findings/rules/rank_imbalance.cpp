// One rank of a job spends far longer in kernels than the others.
#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "analyze/findings/uneven_load.hpp"

namespace kernlap::analyze {
namespace {

/// Ranks that were recorded for different lengths of time cannot be held against each other.
bool runs_are_recorded_alike(const TraceSummary& summary) {
  if (summary.split.unrecorded_ns == 0) {
    return true;
  }
  const auto wall_ns = [](const RunRow& run) { return real(run.split.wall_ns()); };
  const auto [shortest, longest] = std::ranges::minmax_element(summary.runs, {}, wall_ns);
  return wall_ns(*longest) <= 1.1 * wall_ns(*shortest);
}

}  // namespace

void check_rank_imbalance(Review& review) {
  const TraceSummary& summary = review.summary();
  if (review.lacks_commands() || !runs_are_recorded_alike(summary)) {
    return;
  }
  std::vector<WorkerLoad> loads;
  for (const RunRow& run : summary.runs) {
    if (run.run.rank) {
      loads.push_back({real(run.split.kernels_ns), run.label()});
    }
  }
  check_uneven_load(review, "rank_imbalance", loads);
}

}  // namespace kernlap::analyze
