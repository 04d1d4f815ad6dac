// Describes one run for a summary: what it was, and how its wall time splits.
#pragma once

#include "analyze/summary.hpp"
#include "model/run_visitor.hpp"

namespace kernlap::analyze {

RunRow make_run_row(const model::Catalog& catalog, const TimelineTotals& timeline,
                    const model::RunFacts& facts);

}  // namespace kernlap::analyze
