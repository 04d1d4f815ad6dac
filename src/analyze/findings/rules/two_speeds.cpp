// The launches of a kernel fall into a fast and a slow group, for no reason that the trace shows.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

bool may_have_another_cause(const Row& kernel) {
  const bool runs_differ = kernel.imbalance.most_ns / 2 > kernel.imbalance.least_ns;
  const bool has_unlisted_sizes = kernel.totals.sizes.size() == EventTotals::max_sizes;
  return kernel.slowdown || runs_differ || has_unlisted_sizes;
}

/// How many launches are in the wrong group, at least, if the longest work sizes are taken to be
/// the slow group. It counts launches, as one stalled launch can move a size's mean a long way.
double unexplained_by_size(const EventTotals& totals, double slow_launches) {
  const auto mean_ns = [](const SizeTotals& size) {
    return real(size.total_ns) / real(size.count);
  };
  std::vector<SizeTotals> sizes = totals.sizes;
  std::ranges::sort(sizes, std::greater(), mean_ns);
  double unexplained = std::min(slow_launches, real(totals.duration.count) - slow_launches);
  double launches_of_longer_sizes = 0;
  for (std::size_t index = 1; index < sizes.size(); ++index) {
    launches_of_longer_sizes += real(sizes[index - 1].count);
    if (mean_ns(sizes[index - 1]) >= 1.5 * mean_ns(sizes[index])) {
      unexplained = std::min(unexplained, std::abs(slow_launches - launches_of_longer_sizes));
    }
  }
  return unexplained;
}

}  // namespace

void check_two_speeds(Review& review, const Row& kernel) {
  const Distribution& time = kernel.totals.duration;
  if (time.count < 20 || may_have_another_cause(kernel)) {
    return;
  }
  const double fast_ns = real(*time.percentile(0.1));
  const double slow_ns = real(*time.percentile(0.9));
  if (slow_ns < 4 * fast_ns || fast_ns <= 0) {
    return;
  }
  // On a logarithmic axis, two groups leave the middle third between them nearly empty.
  const double third = std::cbrt(slow_ns / fast_ns);
  double between = 0;
  double slow = 0;
  for (const Distribution::Bin& bin : time.histogram()) {
    if (real(bin.ns) >= slow_ns / third) {
      slow += real(bin.count);
    } else if (real(bin.ns) > fast_ns * third) {
      between += real(bin.count);
    }
  }
  const double launches = real(time.count);
  if (between <= 0.1 * launches && slow >= 0.2 * launches &&
      unexplained_by_size(kernel.totals, slow) >= 0.15 * launches) {
    review.add("two_speeds", (real(time.total_ns) - (fast_ns * launches)) / real(kernel.runs),
               fmt::format("{} takes either about {} or about {} ({} of launches), and work size "
                           "does not explain it.",
                           quoted_name(kernel.name), base::format_time(fast_ns),
                           base::format_time(slow_ns), base::format_share(slow, launches)),
               "Compare the arguments and data of a slow launch with a fast one's, and look for "
               "other work on the device.");
  }
}

}  // namespace kernlap::analyze
