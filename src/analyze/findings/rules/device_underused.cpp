// A long kernel has too few work-groups to occupy the device's compute units.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/causes/replay.hpp"
#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"
#include "model/work_size.hpp"

namespace kernlap::analyze {

void check_device_underused(Review& review, const Row& kernel) {
  if (review.has("queue_chain")) {
    return;  // The kernels of the other queues are meant to fill the device.
  }
  constexpr double long_kernel_ns = 50'000;
  const DeviceRow& device = review.summary().devices[*kernel.device_id];
  for (const SizeTotals& size : kernel.totals.sizes) {
    const double share = share_of_device(size.site, device.device);
    const double total_ns = real(size.total_ns);
    // Where launches overlap, the others fill the device.
    const double alone_ns =
        std::min(total_ns / real(kernel.runs), real(device.busy_ns.value_or(0)));
    const bool mostly_runs_alone = alone_ns * real(kernel.runs) >= 0.75 * total_ns;
    if (share <= 0.5 && total_ns >= long_kernel_ns * real(size.count) && mostly_runs_alone) {
      review.add(
          "device_underused", alone_ns * (1 - share),
          fmt::format("At size {}, {} has work-groups for {} of the device's {} compute units.",
                      model::format_work_size(size.site), quoted_name(kernel.name),
                      base::format_share(share, 1), device.device.compute_units),
          "Split the work into more work-groups: smaller ones, or less work for each item.");
    }
  }
}

}  // namespace kernlap::analyze
