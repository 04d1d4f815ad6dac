// Kernels are so short that launching them takes longer than running them.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// The time of the host's calls, or the time that the device stood idle for them if that is more.
std::int64_t launch_cost_ns(const EventTotals& totals) {
  return std::max(totals.enqueue_stage().total_ns, totals.lead_ns);
}

bool is_cheaper_than_its_launch(const EventTotals& totals) {
  constexpr double short_kernel_ns = 50'000;
  return totals.duration.count > 1 && totals.duration.mean() < short_kernel_ns &&
         launch_cost_ns(totals) > totals.duration.total_ns;
}

}  // namespace

void check_short_kernels(Review& review) {
  if (!review.sees_all_commands()) {
    return;
  }
  double cost_ns = 0;
  double running_ns = 0;
  std::uint64_t launches = 0;
  const Row* most_frequent = nullptr;
  for (const Row& kernel : review.summary().kernels) {
    const EventTotals& totals = kernel.totals;
    if (!is_cheaper_than_its_launch(totals)) {
      continue;
    }
    cost_ns += real(launch_cost_ns(totals));
    running_ns += real(totals.duration.total_ns);
    launches += totals.duration.count;
    if (most_frequent == nullptr || totals.count() > most_frequent->totals.count()) {
      most_frequent = &kernel;
    }
  }
  if (most_frequent != nullptr && launches >= 100) {
    review.add("short_kernels", std::min(review.per_run(cost_ns), review.time_without_kernels_ns()),
               fmt::format("{} launches, most often of {}, run for {} each but take {} to launch.",
                           base::format_count(launches), quoted_name(most_frequent->name),
                           base::format_time(running_ns / real(launches)),
                           base::format_time(cost_ns / real(launches))),
               "Give each launch more work, fuse kernels, or replay them from a graph.");
  }
}

}  // namespace kernlap::analyze
