// Converts between the totals that the analysis computes and those that a summary-only trace
// stores.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "analyze/totals/event_totals.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::analyze {

/// What the rows of a file may take. Both leave room below the reader's limits for the rows that
/// stand for the rest.
struct TotalsBudget {
  std::size_t rows = 250'000;
  std::size_t bytes = std::size_t{96} << 20;
};

/// Past the budget, the shortest rows are merged into one for each kind and device
/// (EventTotals::overflow), so that the file opens and its sums stay right. `bytes_of` tells what a
/// row takes in the file.
model::StoredTotals store_totals(
    const RunTotals& totals, const std::function<std::size_t(const model::StoredRow&)>& bytes_of,
    TotalsBudget budget = {});

/// Throws an Error that names `path` if a histogram contradicts itself.
RunTotals restore_totals(const model::StoredTotals& stored, const std::string& path);

}  // namespace kernlap::analyze
