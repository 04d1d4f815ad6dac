// The first launch of a kernel takes far longer than the later ones.
#include <fmt/core.h>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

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
