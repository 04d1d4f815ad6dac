// Copies use pageable host memory, which the driver must first copy to a buffer of its own.
#include <fmt/core.h>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_pageable_memory(Review& review) {
  if (!review.sees_all_commands()) {
    return;
  }
  const double pageable_ns =
      review.per_run(sum_of(review.summary().transfers, &EventTotals::pageable_ns));
  review.add(
      "pageable_memory", pageable_ns,
      fmt::format("Copies from or to pageable host memory took {}.",
                  base::format_time(pageable_ns)),
      "Allocate that memory pinned (page-locked), with your runtime's host allocator or your "
      "framework's pin_memory, and copy asynchronously.");
}

}  // namespace kernlap::analyze
