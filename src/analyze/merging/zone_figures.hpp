// Derives operators and steps from a summary's tree of zones.
#pragma once

#include <optional>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

/// Adds up the zones of operators by name, those with the most device time of their own first.
std::vector<OperatorRow> sum_operators(const std::vector<ZoneRow>& zones);

/// The summary has its rows and zones.
std::optional<Steps> find_steps(const TraceSummary& summary);

}  // namespace kernlap::analyze
