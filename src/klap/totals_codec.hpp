// Encodes and decodes the totals of a summary-only trace, as the message Totals of klap.proto.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "klap/omissions.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::klap {

/// In parts of about a mebibyte, each of which becomes a chunk. There is at least one.
std::vector<std::string> encode_totals(const model::StoredTotals& totals);

/// How many bytes the row adds to the encoded totals.
std::size_t encoded_size(const model::StoredRow& row);

/// Adds one part to `totals`. Throws Malformed. The ids in sites are not checked.
void decode_totals(std::string_view part, std::size_t max_zones, model::StoredTotals& totals,
                   Omissions& omissions);

}  // namespace kernlap::klap
