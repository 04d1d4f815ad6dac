// The program allocates and frees device memory again and again between its launches.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_repeated_allocations(Review& review) {
  constexpr std::uint64_t least_allocations = 5;
  const Trial& trial = review.trial(Change::no_repeated_allocations);
  if (trial.count < least_allocations) {
    return;
  }
  review.add(
      "repeated_allocations", std::min(real(trial.time_ns), review.time_without_kernels_ns()),
      fmt::format("Between launches, {} allocates memory {} times{}. Allocating and freeing "
                  "took {}, which is {}.",
                  trial.name, base::format_count(trial.count), longest_in_place(trial.place),
                  base::format_time(trial.time_ns), review.share_of_run(real(trial.time_ns))),
      "Allocate the buffers once, before the loop, and use them again.", trial);
}

}  // namespace kernlap::analyze
