// The same source is built again and again with the same options.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_repeated_builds(Review& review) {
  double repeats_ns = 0;
  const Row* longest = nullptr;
  // Processes cannot share a built program, so each of them needs a build.
  double processes = 0;
  for (const RunRow& run : review.summary().runs) {
    processes += real(std::max<std::size_t>(1, run.processes.size()));
  }
  for (const Row& build : review.summary().builds) {
    const Distribution& time = build.totals.duration;
    const double runs = real(build.runs);
    if (!build.program ||
        real(time.count) < std::max(3 * runs, (review.per_run(processes) * runs) + 1)) {
      continue;
    }
    // Each run needs one build, and that is taken to be the slowest.
    repeats_ns += review.per_run(std::max(0.0, real(time.total_ns) - (runs * real(time.most_ns))));
    if (longest == nullptr) {  // the rows are sorted by their total time
      longest = &build;
    }
  }
  if (longest != nullptr) {
    const Trial& trial = review.trial(Change::no_repeated_builds);
    review.add(
        "repeated_builds", std::max(repeats_ns, real(trial.gain_ns.value_or(0))),
        fmt::format(
            "The same source was built {} times with the same options; the repeats took {}{}.",
            base::format_count(longest->totals.duration.count / longest->runs),
            base::format_time(repeats_ns), longest_in_place(trial.place)),
        "Build each program once, and keep it and its kernels.", trial);
  }
}

}  // namespace kernlap::analyze
