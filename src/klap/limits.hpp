// The version and the limits of the file format, beside those that hold for every trace. A reader
// refuses a file that passes a limit before it spends memory or time on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/limits.hpp"

namespace kernlap::klap {

/// The version that is written.
inline constexpr std::uint32_t format_version = 2;

using model::max_batch_events;
using model::max_catalog_bytes;
using model::max_name_bytes;
using model::max_zone_depth;

inline constexpr std::size_t max_chunk_bytes = std::size_t{32} << 20;
/// Of each list in a catalog entry, a progress or a row of totals.
inline constexpr std::size_t max_list_entries = std::size_t{1} << 16;
inline constexpr std::size_t max_totals_bytes = std::size_t{128} << 20;
inline constexpr std::size_t max_totals_rows = std::size_t{1} << 18;

// The most that a batch can add to a file, even if nothing of it compresses.
inline constexpr std::size_t max_bytes_per_batch = 640;
inline constexpr std::size_t max_bytes_per_site = 104;
inline constexpr std::size_t max_bytes_per_event = 64;
inline constexpr std::size_t max_bytes_per_dependency = 24;

}  // namespace kernlap::klap
