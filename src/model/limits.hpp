// The limits that every trace keeps, wherever it comes from. Each is far above real use.
#pragma once

#include <cstddef>

namespace kernlap::model {

/// Of each list in a batch: its sites, commands, spans and dependencies.
inline constexpr std::size_t max_batch_events = std::size_t{1} << 17;
inline constexpr std::size_t max_name_bytes = std::size_t{1} << 20;
inline constexpr std::size_t max_zone_depth = 1024;
/// What a whole catalog may take in memory.
inline constexpr std::size_t max_catalog_bytes = std::size_t{512} << 20;

}  // namespace kernlap::model
