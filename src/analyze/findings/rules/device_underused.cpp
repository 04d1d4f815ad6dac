// A long kernel has too few work-groups to occupy the device's compute units.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"
#include "model/work_size.hpp"

namespace kernlap::analyze {
namespace {

/// The share of a device's compute units that a launch of this size can keep busy.
double share_of_device(const model::Site& size, const model::Device& device) {
  if (device.compute_units == 0) {
    return 1;
  }
  double groups = 1;
  for (std::size_t axis = 0; axis < size.dimensions; ++axis) {
    groups *= std::ceil(real(size.global[axis]) / std::max(1.0, real(size.local[axis])));
  }
  if (size.local[0] == 0 && !device.is_cpu) {
    // The driver chose the size of a group, and on a GPU it would choose no fewer items than this.
    constexpr double narrowest_group = 32;
    groups = std::ceil(groups / narrowest_group);
  }
  return groups / real(device.compute_units);
}

}  // namespace

void check_device_underused(Review& review, const Row& kernel) {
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
