// The limits of the file format, each far above real use. A reader refuses a file that passes one
// before it spends memory or time on it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernlap::klap {

inline constexpr std::uint32_t format_version = 1;

inline constexpr std::size_t max_chunk_bytes = std::size_t{32} << 20;
inline constexpr std::size_t max_batch_events = std::size_t{1} << 17;
inline constexpr std::size_t max_name_bytes = std::size_t{1} << 20;
inline constexpr std::size_t max_zone_depth = 1024;
/// Of each list in a Run or a Progress.
inline constexpr std::size_t max_list_entries = std::size_t{1} << 16;
/// What a whole catalog may take in memory.
inline constexpr std::size_t max_catalog_bytes = std::size_t{512} << 20;
/// Of a summary-only trace.
inline constexpr std::size_t max_totals_bytes = std::size_t{128} << 20;

}  // namespace kernlap::klap
