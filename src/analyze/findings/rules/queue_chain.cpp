// Commands on several queues wait for each other in turn, so the queues never work side by side.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_queue_chain(Review& review) {
  const TraceSummary& summary = review.summary();
  const Trial& trial = review.trial(Change::no_chain);
  constexpr std::uint64_t least_links = 4;
  if (!review.sees_all_commands() || trial.count < least_links) {
    return;
  }
  // In a pipeline, commands wait for other queues too, but those work at the same time.
  const auto time_of = [](const EventTotals& totals) { return totals.duration.total_ns; };
  const double commands_ns =
      review.per_run(sum_of(summary.kernels, time_of) + sum_of(summary.transfers, time_of));
  if (commands_ns > 1.2 * (real(summary.split.kernels_ns) + real(summary.split.transfers_ns))) {
    return;
  }
  const double held_ns = review.idle_ns(IdleCause::dependency);
  std::string evidence = fmt::format(
      "The queues take turns: {} commands, most often {}{}, waited for a command of another queue.",
      base::format_count(trial.count), quoted_name(trial.name), in_place(trial.place));
  if (review.matters(held_ns)) {
    evidence += fmt::format(" A device stood idle for {} on those dependencies.",
                            base::format_time(held_ns));
  }
  // On one device, a link of the chain costs a hand-over, which the replay cannot take away.
  Trial prediction = trial;
  if (!review.matters(real(trial.gain_ns.value_or(0)))) {
    prediction.gain_ns.reset();
  }
  review.add("queue_chain", std::max(held_ns, real(trial.gain_ns.value_or(0))), std::move(evidence),
             "Drop the dependencies that the data does not need, or split the work so that each "
             "queue has a part to go on with.",
             prediction);
}

}  // namespace kernlap::analyze
