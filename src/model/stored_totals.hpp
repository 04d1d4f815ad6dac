// The totals that a summary-only trace holds in place of events. These structs are the schema of
// the file: they stay as they are when the analysis changes how it computes. klap/klap.proto
// describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "model/event.hpp"

namespace kernlap::model {

/// A histogram of durations, with their exact count, sum and extremes.
struct StoredDurations {
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t least_ns = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_ns = 0;
  std::int64_t shift_ns = 0;
  double squares = 0;
  std::vector<std::uint32_t> pages;
  std::vector<std::uint64_t> bins;
};

struct StoredStage {
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t last_ns = missing;
};

struct StoredSize {
  Site site;
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
};

struct StoredTrendSlice {
  std::int64_t start_ns = 0;
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t least_ns = std::numeric_limits<std::int64_t>::max();
};

/// The totals of all events that share the fields of `site`.
struct StoredRow {
  Site site;
  StoredDurations duration;
  std::uint64_t unfinished = 0;
  std::uint64_t failed = 0;
  std::uint64_t refused = 0;
  std::uint64_t suspect = 0;
  std::uint64_t blocking = 0;
  std::uint64_t bytes = 0;
  std::uint64_t timed_bytes = 0;
  std::uint64_t tiny = 0;
  std::int64_t tiny_ns = 0;
  std::int64_t pageable_ns = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  std::array<StoredStage, 4> stages;  ///< enqueue, queued, submitted and running
  std::vector<StoredSize> sizes;
  std::vector<StoredTrendSlice> trend;
  std::uint64_t trend_step = 1;
  std::int64_t first_start_ns = time_limit_ns;
  std::int64_t first_ns = 0;
  std::int64_t first_lead_ns = 0;
  std::int64_t lead_ns = 0;
  std::int64_t host_late_ns = 0;
  double least_value = std::numeric_limits<double>::infinity();
  double most_value = -std::numeric_limits<double>::infinity();
  double last_value = 0;
  std::int64_t last_value_ns = missing;
  std::uint64_t replayed = 0;
  std::uint64_t overlapping = 0;
};

struct StoredZoneLoad {
  std::uint64_t launches = 0;
  std::int64_t device_ns = 0;
};

struct StoredDeviceTimes {
  std::int64_t active_ns = 0;
  std::int64_t compute_ns = 0;
  std::int64_t communication_ns = 0;
  std::int64_t exposed_communication_ns = 0;
};

struct StoredMemory {
  Id device = 0;
  std::uint64_t allocations = 0;
  std::uint64_t releases = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t held_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t peak_ns = 0;
  std::int64_t step_ns = 0;
  std::vector<std::int64_t> most_bytes;
};

struct StoredUsage {
  std::int64_t origin_ns = 0;
  std::int64_t step_ns = 0;
  std::vector<std::int64_t> busy_ns;
  std::optional<StoredDeviceTimes> times;
};

struct StoredStretch {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

/// The figures that follow from the order of events in time.
struct StoredTimeline {
  std::vector<StoredUsage> devices;  ///< by id in the catalog
  std::int64_t kernels_ns = 0;
  std::int64_t commands_ns = 0;
  std::int64_t commands_and_builds_ns = 0;
  std::int64_t round_trip_ns = 0;
  std::int64_t host_late_ns = 0;
  std::int64_t first_ns = time_limit_ns;
  std::int64_t last_ns = -time_limit_ns;
  bool is_exact = true;
  std::int64_t unrecorded_ns = 0;
  std::optional<StoredStretch> first_unrecorded;
  std::optional<StoredStretch> last_unrecorded;
  std::vector<StoredMemory> memory;
};

struct StoredTotals {
  std::vector<StoredRow> rows;
  std::vector<StoredZoneLoad> zones;  ///< by id in the catalog
  StoredTimeline timeline;
};

}  // namespace kernlap::model
