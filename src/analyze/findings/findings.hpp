// Turns a summary into advice. docs/findings.md lists the rules with their thresholds.
#pragma once

#include <optional>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

/// Applies every rule of rules.hpp. It returns at most five findings, by their predicted gain,
/// or by the upper bound where there is no prediction.
std::vector<Finding> find_faults(const TraceSummary& summary);

/// Looks at the launches of one run, because the trend of several would hide a slowdown in one.
std::optional<Slowdown> find_slowdown(const EventTotals& totals);

}  // namespace kernlap::analyze
