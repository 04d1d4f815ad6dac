// A kernel gets slower over the run, although its work size stays the same.
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analyze/findings/findings.hpp"
#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// The least time stands for a part of the trend, because noise only ever adds.
double least_time_in(std::span<const TrendSlice> slices) {
  return real(std::ranges::min(slices, {}, &TrendSlice::least_ns).least_ns);
}

}  // namespace

std::optional<Slowdown> find_slowdown(const EventTotals& totals) {
  const std::span trend(totals.trend);
  if (totals.duration.count < 16 || trend.size() < 8 || totals.sizes.size() > 1) {
    return std::nullopt;
  }
  const std::size_t quarter = trend.size() / 4;
  const double early_ns = least_time_in(trend.first(quarter));
  const double late_ns = least_time_in(trend.last(quarter));
  const double second_half_ns = least_time_in(trend.subspan(2 * quarter));
  // Many programs warm up with one launch that has next to nothing to do.
  const double after_warm_up_ns = least_time_in(trend.subspan(1, quarter - 1));
  if (late_ns < 2.5 * after_warm_up_ns || second_half_ns < 1.25 * after_warm_up_ns) {
    return std::nullopt;
  }
  return Slowdown{early_ns, late_ns,
                  real(totals.duration.total_ns) - (early_ns * real(totals.duration.count))};
}

void check_slowing_kernel(Review& review, const Row& kernel) {
  if (!kernel.slowdown) {
    return;
  }
  const Slowdown& slowdown = *kernel.slowdown;
  review.add(
      "slowing_kernel", slowdown.lost_ns / real(kernel.runs),
      fmt::format("At one work size, {} slowed from {} to {} over the run.",
                  quoted_name(kernel.name), base::format_time(slowdown.early_ns),
                  base::format_time(slowdown.late_ns)),
      "Look for data that grows or turns into denormals or NaNs, and for a device that throttles.");
}

}  // namespace kernlap::analyze
