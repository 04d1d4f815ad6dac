// Chooses the stretches of the timeline that the rest of the page links to.
#pragma once

#include <optional>

#include "analyze/summary.hpp"
#include "report/timeline/picture.hpp"
#include "report/timeline/search.hpp"

namespace kernlap::report::timeline {

/// A stretch that shows what the finding says, and touches `within`. There is none for a finding
/// whose events are not in the picture.
std::optional<View> exhibit_of(const analyze::Finding& finding,
                               const analyze::TraceSummary& summary, const Picture& picture,
                               Stretch within);

/// A few commands from the middle of the run's work.
std::optional<View> usual_work(const Picture& picture);

std::optional<View> longest_gap(const Picture& picture, analyze::IdleCause cause);

}  // namespace kernlap::report::timeline
