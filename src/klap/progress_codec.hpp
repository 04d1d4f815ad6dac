// Encodes and decodes the two messages that tell how far a recording has come: Progress, and the
// Extent of a batch.
#pragma once

#include <string>
#include <string_view>

#include "klap/omissions.hpp"
#include "model/extent.hpp"
#include "model/progress.hpp"

namespace kernlap::klap {

std::string encode_progress(const model::Progress& progress);
/// Throws Malformed. The ids in sites are not checked.
model::Progress decode_progress(std::string_view bytes, Omissions& omissions);

std::string encode_extent(const model::Extent& extent);
/// Throws Malformed.
model::Extent decode_extent(std::string_view bytes, Omissions& omissions);

}  // namespace kernlap::klap
