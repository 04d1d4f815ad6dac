// Totals as a summary-only trace stores them. docs/trace-format.md lists the fields.
#pragma once

#include <string>
#include <vector>

#include "analyze/tally.hpp"
#include "trace/catalog.hpp"

namespace kernlap::analyze {

/// In parts of about a mebibyte; at least one.
std::vector<std::string> encode_totals(const Totals& totals);
/// Throws trace::Malformed.
Totals decode_totals(const std::vector<std::string>& parts, const trace::Catalog& catalog);

}  // namespace kernlap::analyze
