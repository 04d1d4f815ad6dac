// Chooses the zones that a table shows: the tree without its operators, with all steps as one zone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::report {

/// One or more zones that a table shows as one.
struct ZoneLine {
  std::string name;
  std::size_t depth = 0;
  std::uint64_t count = 0;
  std::optional<std::int64_t> host_ns;
  std::optional<std::int64_t> self_ns;
  std::int64_t device_ns = 0;
  std::int64_t self_device_ns = 0;
  std::uint64_t launches = 0;
  std::vector<analyze::ZoneShare> shares;
};

struct ZoneLines {
  std::vector<ZoneLine> shown;  ///< each before those inside it
  std::size_t left_out = 0;
};

/// The longest zones with those around them, up to `limit` lines; 0 is for all.
ZoneLines choose_zone_lines(const analyze::TraceSummary& summary, std::size_t limit);

}  // namespace kernlap::report
