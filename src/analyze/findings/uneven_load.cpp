#include "analyze/findings/uneven_load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_uneven_load(Review& review, std::string_view code,
                       const std::vector<WorkerLoad>& loads) {
  if (loads.size() < 2) {
    return;
  }
  const WorkerLoad& busiest = *std::ranges::max_element(
      loads, {}, [](const WorkerLoad& load) { return std::tie(load.busy_ns, load.name); });
  double mean_ns = 0;
  for (const WorkerLoad& load : loads) {
    mean_ns += load.busy_ns / real(loads.size());
  }
  if (busiest.busy_ns >= 1.4 * mean_ns) {
    review.add(
        code, busiest.busy_ns - mean_ns,
        fmt::format("The others wait for {}: it worked for {}, against a mean of {}.", busiest.name,
                    base::format_time(busiest.busy_ns), base::format_time(mean_ns)),
        "Share the work out evenly, or in proportion to each one's speed.");
  }
}

}  // namespace kernlap::analyze
