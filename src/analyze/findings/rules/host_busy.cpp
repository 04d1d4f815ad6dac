// The device stands idle between commands, because the host is busy with something else.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// Names the zone that holds much of the late time, or else tells how to find one.
std::string describe_late_zone(const Review& review) {
  const TraceSummary& summary = review.summary();
  const double late_ns = real(summary.host_late_ns);
  const auto zone = std::ranges::max_element(summary.zones, {}, &ZoneRow::self_host_late_ns);
  if (zone != summary.zones.end()) {
    // Several threads can be in one zone at once, and then their sum is more than the gaps.
    const double zone_ns = std::min(review.per_run(real(zone->self_host_late_ns)), late_ns);
    if (zone_ns > late_ns / 4) {
      return fmt::format("The zone {} holds {} of that time.", quoted_name(summary.path_of(*zone)),
                         base::format_time(zone_ns));
    }
  }
  return "Mark the host's work with KERNLAP_ZONE, or with your framework's ranges, to see what "
         "fills the gaps.";
}

}  // namespace

void check_host_busy(Review& review) {
  const TraceSummary& summary = review.summary();
  if (!review.knows_idle_time() || summary.launches.timed < 3 ||
      summary.host_late_ns < summary.split.wall_ns() / 4) {
    return;
  }
  review.add("host_busy", real(summary.host_late_ns),
             fmt::format("Between commands, the device stood idle for {} while the host was busy "
                         "elsewhere. {}",
                         base::format_time(summary.host_late_ns), describe_late_zone(review)),
             "Shorten that work, or enqueue the next kernels before it so that the two overlap.");
}

}  // namespace kernlap::analyze
