// One rank of a job spends far longer in kernels than the others, or comes last to their
// collectives.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "analyze/findings/uneven_load.hpp"
#include "base/text/units.hpp"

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

/// Ranks that exchange data all spend the same time in kernels, because the early ones wait in the
/// collectives. Only those waits show the straggler.
void check_straggler(Review& review, const Straggler& straggler) {
  // Where the ranks take turns at being late, no single one is to blame.
  if (straggler.wait_ns < 2 * straggler.own_wait_ns) {
    return;
  }
  const TraceSummary& summary = review.summary();
  review.add(
      "rank_imbalance", real(straggler.wait_ns - straggler.own_wait_ns),
      fmt::format("The others wait for {}: this straggler came last to {} of {} collectives, "
                  "and kept each of them waiting for {}.",
                  summary.label_of(summary.participants.at(straggler.participant)),
                  base::format_count(straggler.last_arrivals),
                  base::format_count(straggler.collectives), base::format_time(straggler.wait_ns)),
      "Look for what it does that the others do not: more data, a slower host, or a device "
      "that throttles.");
}

}  // namespace

void check_rank_imbalance(Review& review) {
  const TraceSummary& summary = review.summary();
  if (review.lacks_commands() || !runs_are_recorded_alike(summary)) {
    return;
  }
  if (summary.straggler) {
    check_straggler(review, *summary.straggler);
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
