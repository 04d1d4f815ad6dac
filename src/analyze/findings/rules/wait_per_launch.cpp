// The host waits after nearly every launch, so the device stands idle for a round trip each time.
#include <fmt/core.h>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_wait_per_launch(Review& review) {
  if (!review.sees_all_commands()) {
    return;
  }
  const TraceSummary& summary = review.summary();
  const std::uint64_t launches = summary.launches.timed;
  // Blocking calls are counted by their transfers, as older totals have no rows of waits for them.
  const double explicit_waits = sum_of(summary.waits, [](const EventTotals& wait) {
    return real(wait.count()) - real(wait.blocking);
  });
  const double waits = explicit_waits + sum_of(summary.transfers, &EventTotals::blocking);
  if (launches < 20 || waits < 0.8 * real(launches)) {
    return;
  }
  // Short work of the host counts as a part of the round trip, unless it has a finding of its own.
  const double round_trips_ns =
      review.has("host_busy") ? review.idle_ns(IdleCause::round_trip) : real(summary.round_trip_ns);
  Trial trial = review.trial(Change::no_waits);
  // The replay keeps the host's code around each wait, such as a wrapper in Python. Where that is
  // most of a round trip, it predicts too little, and only the upper bound can be given.
  if (trial.gain_ns && !review.matters(2 * real(*trial.gain_ns))) {
    trial.gain_ns.reset();
  }
  review.add(
      "wait_per_launch", round_trips_ns,
      fmt::format("The host waited {} times for {} launches{}, and the device stood idle for "
                  "{} in the round trips.",
                  format_real_count(waits), base::format_count(launches),
                  longest_in_place(trial.place), base::format_time(round_trips_ns)),
      "Enqueue many launches, and wait once.", trial);
}

}  // namespace kernlap::analyze
