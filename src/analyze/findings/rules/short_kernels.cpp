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
  // A graph launches all its kernels with one call, which is the cure already.
  return totals.duration.count > 1 && totals.duration.mean() < short_kernel_ns &&
         2 * totals.replayed <= totals.duration.count &&
         launch_cost_ns(totals) > totals.duration.total_ns;
}

void add_launch_finding(Review& review, double cost_ns, std::string evidence) {
  // Where samples show the host's own code in the gaps, the launches are not what fills them. But a
  // few microseconds of it for each launch are only the loop and the wrappers around the call.
  constexpr double wrapper_ns = 20'000;
  const double own_code_ns = real(review.summary().causes.late_in_own_code_ns);
  const double launches = review.per_run(real(review.summary().launches.timed));
  if (!review.matters(cost_ns) ||
      (own_code_ns >= cost_ns / 2 && own_code_ns >= launches * wrapper_ns)) {
    return;
  }
  const Trial& trial = review.trial(Change::no_launch_cost);
  if (trial.place) {
    evidence += fmt::format(" The most launches come from {}.", describe(*trial.place));
  }
  // Cheap launches would also let the device hide the host work that has a finding of its own.
  const double replayed_ns = review.has("host_busy") ? 0 : real(trial.gain_ns.value_or(0));
  // Only the replay knows of a cost that lies within the kernels' own times.
  const double bound_ns =
      std::max(std::min(cost_ns, review.time_without_kernels_ns()), replayed_ns);
  review.add("short_kernels", bound_ns, std::move(evidence),
             "Give each launch more work, fuse kernels, or replay them from a graph.", trial);
}

/// Judges by the totals of each kernel, which even a trace without events has.
void check_cost_of_each_kernel(Review& review) {
  double cost_ns = 0;
  double running_ns = 0;
  std::uint64_t launches = 0;
  const Row* most_frequent = nullptr;
  for (const Row& kernel : review.summary().kernels) {
    const EventTotals& totals = kernel.totals;
    // Without most of the host's calls, nothing shows that launching is what filled the gaps.
    if (2 * totals.enqueue_stage().count <= totals.duration.count ||
        !is_cheaper_than_its_launch(totals)) {
      continue;
    }
    cost_ns += real(launch_cost_ns(totals));
    running_ns += real(totals.duration.total_ns);
    launches += totals.duration.count;
    if (most_frequent == nullptr || totals.count() > most_frequent->totals.count()) {
      most_frequent = &kernel;
    }
  }
  if (most_frequent == nullptr || launches < 100) {
    return;
  }
  add_launch_finding(
      review, std::min(review.per_run(cost_ns), review.time_without_kernels_ns()),
      fmt::format("{} launches, most often of {}, run for {} each but take {} to launch.",
                  base::format_count(launches), quoted_name(most_frequent->name),
                  base::format_time(running_ns / real(launches)),
                  base::format_time(cost_ns / real(launches))));
}

/// Judges by the gaps, which also shows a framework whose many different kernels are each rare.
void check_launch_gaps(Review& review) {
  constexpr std::uint64_t least_gaps = 10;
  const Causes& causes = review.summary().causes;
  const double gaps_ns = real(causes.launch_gaps_ns);
  if (causes.launch_gaps < least_gaps || gaps_ns < review.working_ns() / 4) {
    return;
  }
  add_launch_finding(
      review, gaps_ns,
      fmt::format("The run is bound by launches: the device ran dry before {} kernels, and "
                  "waited {} for each, which makes {}.",
                  base::format_count(causes.launch_gaps),
                  base::format_time(gaps_ns / real(causes.launch_gaps)),
                  review.share_of_run(gaps_ns)));
}

}  // namespace

void check_short_kernels(Review& review) {
  // Where the host waits after each launch, those waits are what makes a launch dear.
  if (review.sees_all_commands() && !review.has("wait_per_launch")) {
    check_launch_gaps(review);
    check_cost_of_each_kernel(review);
  }
}

}  // namespace kernlap::analyze
