// Copies use pageable host memory, which the driver must first copy to a buffer of its own.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_pageable_memory(Review& review) {
  if (!review.sees_all_commands()) {
    return;
  }
  const double pageable_ns =
      review.per_run(sum_of(review.summary().transfers, &EventTotals::pageable_ns));
  // Copies that are most of the device's work are worth knowing of even in a run that is mostly
  // idle, because they come next once the idle time is gone.
  constexpr double least_ns = 10e6;
  const WallSplit& split = review.summary().split;
  const double busy_ns = real(split.kernels_ns) + real(split.transfers_ns);
  if (!review.matters(pageable_ns) && pageable_ns < std::max(busy_ns / 2, least_ns)) {
    return;
  }
  Finding finding{
      .code = "pageable_memory",
      .advice =
          "Allocate that memory pinned (page-locked), with your runtime's host allocator or "
          "your framework's pin_memory, and copy asynchronously.",
      .gain_ns = static_cast<std::int64_t>(std::min({pageable_ns, review.wall_ns(), 0x1p62}))};
  const Row& longest = *std::ranges::max_element(
      review.summary().transfers, {}, [](const Row& row) { return row.totals.pageable_ns; });
  if (const Place* place = review.summary().main_place_of(model::Kind::transfer, longest.name)) {
    finding.place = *place;
  }
  finding.evidence = fmt::format(
      "Copies from or to pageable host memory{} took {}, which is {} of the device's busy time.",
      in_place(finding.place), base::format_time(pageable_ns),
      base::format_share(std::min(pageable_ns, busy_ns), busy_ns));
  review.insist(std::move(finding));
}

}  // namespace kernlap::analyze
