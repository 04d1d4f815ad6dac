// The first launch of a kernel takes far longer than the later ones.
#include <fmt/core.h>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

/// A driver that compiles each kernel at its first launch spreads the cost over many kernels, of
/// which none may matter alone.
void check_slow_first_launches(Review& review) {
  constexpr std::int64_t long_lead_ns = 1'000'000;
  constexpr std::uint64_t least_kernels = 3;
  double leads_ns = 0;
  std::uint64_t kernels = 0;
  for (const Row& kernel : review.summary().kernels) {
    const EventTotals& totals = kernel.totals;
    const double usual_lead_ns = real(totals.lead_ns) / real(totals.duration.count + 1);
    if (!totals.may_miss_first && totals.first_lead_ns >= long_lead_ns &&
        real(totals.first_lead_ns) >= 10 * usual_lead_ns) {
      leads_ns += real(totals.first_lead_ns);
      ++kernels;
    }
  }
  if (review.knows_idle_time() && kernels >= least_kernels) {
    review.add("slow_first_launch", leads_ns,
               fmt::format("The first launches of {} kernels took {} to start, which is {}.",
                           base::format_count(kernels), base::format_time(leads_ns),
                           review.share_of_run(leads_ns)),
               "The driver compiles or loads each kernel then. Keep its cache on, or launch each "
               "once early, while the host sets up.");
  }
}

void check_slow_first_launch(Review& review, const Row& kernel) {
  const EventTotals& totals = kernel.totals;
  if (!review.knows_idle_time() || totals.may_miss_first || totals.duration.count < 5) {
    return;
  }
  // A driver may do its one-time work before the kernel starts, so the lead counts too.
  const double first_ns = real(totals.first_ns) + real(totals.first_lead_ns);
  const double usual_ns =
      real(*totals.duration.median()) + (real(totals.lead_ns) / real(totals.duration.count));
  if (first_ns >= 10 * usual_ns) {
    review.add(
        "slow_first_launch", first_ns - usual_ns,
        fmt::format("The first launch of {} took {} with the delay before it; later ones take {}.",
                    quoted_name(kernel.name), base::format_time(first_ns),
                    base::format_time(usual_ns)),
        "It pays for compiling, loading or first touching memory. Keep the driver's cache on, or "
        "launch once early, while the host sets up.");
  }
}

}  // namespace kernlap::analyze
