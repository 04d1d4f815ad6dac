// Totals as a summary-only trace stores them. docs/trace-format.md lists the fields.
#pragma once

#include <string>
#include <vector>

#include "analyze/totals/event_totals.hpp"
#include "model/catalog.hpp"

namespace kernlap::analyze {

/// What the rows of a file may take. Both leave room below the reader's limits for the rows that
/// stand for the rest.
struct TotalsBudget {
  std::size_t rows = 250'000;
  std::size_t bytes = std::size_t{96} << 20;
};

/// In parts of about a mebibyte; at least one. Past the budget, the shortest rows are merged into
/// one for each kind and device (EventTotals::overflow), so that the file opens and its sums stay
/// right.
std::vector<std::string> encode_totals(const RunTotals& totals, TotalsBudget budget = {});
/// Throws model::Malformed.
RunTotals decode_totals(const std::vector<std::string>& parts, const model::Catalog& catalog);

}  // namespace kernlap::analyze
