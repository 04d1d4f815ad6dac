// The host waits for the device in each step, so it cannot enqueue the next work ahead of time.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_wait_per_step(Review& review) {
  const TraceSummary& summary = review.summary();
  Trial trial = review.trial(Change::no_waits);
  if (!review.sees_all_commands() || !trial.gain_ns || review.has("wait_per_launch") ||
      review.has("tiny_transfers") || review.has("transfers_dominate")) {
    return;
  }
  // Without the waits, the device would also hide the host work that has a finding of its own.
  if (review.has("host_busy")) {
    const std::int64_t both_ns = review.trial(Change::no_waits_nor_host_work).gain_ns.value_or(0);
    trial.gain_ns = both_ns - review.trial(Change::no_host_work).gain_ns.value_or(0);
  }
  // Without marked steps, many waits that cost much tell of a loop just as well.
  constexpr std::uint64_t many_waits = 10;
  const double steps = summary.steps ? review.per_run(real(summary.steps->totals.count())) : 0;
  // The last wait of all is not counted.
  const bool waits_in_each_step = steps >= 3 && real(trial.count + 1) >= steps;
  if (!waits_in_each_step && (trial.count < many_waits || !review.matters(real(*trial.gain_ns)))) {
    return;
  }
  const std::string how_often =
      waits_in_each_step ? fmt::format("in each step: {} times in {} steps",
                                       base::format_count(trial.count), format_real_count(steps))
                         : fmt::format("{} times", base::format_count(trial.count));
  const double idle_ns = review.idle_ns(IdleCause::round_trip) +
                         review.idle_ns(IdleCause::host_late) +
                         review.idle_ns(IdleCause::launch_latency);
  review.add("wait_per_step", std::max(idle_ns, real(*trial.gain_ns)),
             fmt::format("The host waits for the device {}, longest in {}{}. Each wait lets the "
                         "device run dry until the host has enqueued more.",
                         how_often, trial.name, trial.place ? " at " + describe(*trial.place) : ""),
             "Read results back less often or a step later, and copy from pinned memory without "
             "blocking, so that the host stays ahead.",
             trial);
}

}  // namespace kernlap::analyze
