// Building device code takes much of the run.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_builds_dominate(Review& review) {
  const TraceSummary& summary = review.summary();
  if (summary.builds.empty() || review.has("repeated_builds")) {
    return;
  }
  // Any short program spends most of its time on its one build, and needs no advice for that.
  constexpr double least_builds_ns = 5e8;
  const double builds_ns = real(summary.split.builds_ns);
  if (builds_ns >= std::max(review.wall_ns() / 2, least_builds_ns) ||
      builds_ns >= std::max(review.wall_ns() / 3, 2 * least_builds_ns)) {
    const Place* place = summary.main_place_of(model::Kind::build, summary.builds.front().name);
    review.add("builds_dominate", builds_ns,
               fmt::format("Builds took {}, which is {} of the {}.",
                           base::format_time(summary.split.builds_ns),
                           base::format_share(builds_ns, review.wall_ns()),
                           summary.split.unrecorded_ns == 0 ? "run" : "part shown"),
               "Build fewer variants, or save the built binaries and load them the next time.",
               Trial{.place = place != nullptr ? std::optional(*place) : std::nullopt});
  }
}

}  // namespace kernlap::analyze
