// Many transfers move so little that their fixed cost is nearly all that they take.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// Their own time, or their share of the idle time before the row's transfers if that is more.
double cost_of_tiny_transfers_ns(const EventTotals& totals) {
  const double lead_ns =
      real(totals.lead_ns) * real(totals.tiny) / std::max(1.0, real(totals.duration.count));
  return std::max(real(totals.tiny_ns), lead_ns);
}

}  // namespace

void check_tiny_transfers(Review& review) {
  if (!review.sees_all_commands()) {
    return;
  }
  const std::vector<Row>& transfers = review.summary().transfers;
  const double count = review.per_run(sum_of(transfers, &EventTotals::tiny));
  const double cost_ns = std::min(review.per_run(sum_of(transfers, cost_of_tiny_transfers_ns)),
                                  review.time_without_kernels_ns());
  if (count >= 100) {
    const Trial& trial = review.trial(Change::no_tiny_copies);
    review.add(
        "tiny_transfers", std::max(cost_ns, real(trial.gain_ns.value_or(0))),
        fmt::format("{} transfers{} move 4 KiB or less each, and cost {} with their calls.",
                    format_real_count(count), in_place(trial.place), base::format_time(cost_ns)),
        "Gather the data, and move it in a few large transfers.", trial);
  }
}

}  // namespace kernlap::analyze
