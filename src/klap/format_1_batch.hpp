// Finds the columns of a batch in format 1, where they have no tags and follow in a fixed order.
// Their values mean the same as in format 2.
#pragma once

#include <string_view>

#include "klap/batch_layout.hpp"

namespace kernlap::klap {

/// Throws Malformed.
StoredBatch parse_format_1_batch(std::string_view bytes);

}  // namespace kernlap::klap
