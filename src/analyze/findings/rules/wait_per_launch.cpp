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
  if (launches >= 20 && waits >= 0.8 * real(launches)) {
    review.add(
        "wait_per_launch", real(summary.round_trip_ns),
        fmt::format("The host waited {} times for {} launches, and the device stood idle for {} "
                    "in the round trips.",
                    format_real_count(waits), base::format_count(launches),
                    base::format_time(summary.round_trip_ns)),
        "Enqueue many launches, and wait once.");
  }
}

}  // namespace kernlap::analyze
