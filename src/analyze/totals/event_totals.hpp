// The sums that are kept of a run's events, in bounded space.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "analyze/causes/causes.hpp"
#include "analyze/totals/distribution.hpp"
#include "analyze/totals/occupancy.hpp"
#include "model/event.hpp"

namespace kernlap::analyze {

/// The stages of a command: the host's call, then from each of the device's stamps to the next.
/// Where a command has no stamp for its submission, "queued" is the whole delay before its start.
inline constexpr std::array<const char*, 4> stage_names{"enqueue", "queued", "submitted",
                                                        "running"};
inline constexpr std::size_t queued_stage = 1;
inline constexpr std::size_t submitted_stage = 2;

struct StageTotals {
  std::uint64_t count = 0;  ///< commands that have both ends of this stage
  std::int64_t total_ns = 0;
  std::int64_t last_ns = model::missing;
};

/// The timed launches of one work size.
struct SizeTotals {
  model::Site site;  ///< only its sizes are set
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
};

/// Consecutive timed commands.
struct TrendSlice {
  std::int64_t start_ns = 0;  ///< of the first
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t least_ns = std::numeric_limits<std::int64_t>::max();
};

/// The sums of all events with one TotalsKey.
struct EventTotals {
  static constexpr std::size_t max_sizes = 16;
  static constexpr std::size_t max_trend_slices = 32;
  /// A flag of `site`, which no event has: these totals stand for all the rows past a limit.
  static constexpr std::uint32_t overflow = std::uint32_t{1} << 31;
  /// Likewise: these totals are a part of a row's, and belong in RunTotals::by_stack.
  static constexpr std::uint32_t of_one_stack = std::uint32_t{1} << 30;
  /// Likewise: such a part was worked out from samples.
  static constexpr std::uint32_t estimated = std::uint32_t{1} << 29;

  model::Site site;     ///< the fields that its events share; the rest are 0
  model::Id group = 0;  ///< as in TotalsKey; it is not stored
  Distribution duration;
  std::uint64_t unfinished = 0;
  std::uint64_t failed = 0;  ///< ended in an error
  std::uint64_t refused = 0;
  std::uint64_t suspect = 0;

  // Of commands.
  std::uint64_t blocking = 0;     ///< of a wait: how many were the calls of blocking commands
  std::uint64_t replayed = 0;     ///< run by a graph or a command buffer
  std::uint64_t overlapping = 0;  ///< kernels that overlap the one before them in their queue
  std::uint64_t bytes = 0;        ///< of a call: those that it allocated
  std::uint64_t timed_bytes = 0;
  std::uint64_t tiny = 0;    ///< transfers of a few kibibytes at most
  std::int64_t tiny_ns = 0;  ///< what those took, on the host and the device
  std::int64_t pageable_ns = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  OccupancyTotals occupancy;
  std::array<StageTotals, stage_names.size()> stages;
  std::vector<SizeTotals> sizes;  ///< the first few that occur
  std::vector<TrendSlice> trend;
  std::uint64_t trend_step = 1;  ///< commands in a full slice
  std::int64_t first_start_ns = model::time_limit_ns;
  std::int64_t first_ns = 0;       ///< how long the first ran
  std::int64_t first_lead_ns = 0;  ///< how long the device stood idle for it, after its call began
  std::int64_t lead_ns = 0;        ///< likewise for all the others, with the short gaps before them

  /// Whether an earlier launch may lie in a part of the run that is not shown. It is not stored.
  bool may_miss_first = false;

  /// Of zones: how much of TimelineTotals::host_late_ns lies inside them.
  std::int64_t host_late_ns = 0;

  // Of counters.
  double least_value = std::numeric_limits<double>::infinity();
  double most_value = -std::numeric_limits<double>::infinity();
  double last_value = 0;
  std::int64_t last_value_ns = model::missing;  ///< when that sample was taken

  /// Events, without the calls that the driver refused.
  [[nodiscard]] std::uint64_t count() const {
    return duration.count + unfinished + failed + suspect;
  }

  /// The host's calls that enqueued the commands.
  [[nodiscard]] const StageTotals& enqueue_stage() const { return stages.front(); }

  /// Whether it only accounts for time, and belongs in no row.
  [[nodiscard]] bool is_hidden() const {
    return (site.flags & model::Site::hidden) != 0 || site.kind == model::Kind::unrecorded;
  }

  /// The entry for these sizes; null if there are too many others.
  SizeTotals* totals_of_size(const model::Site& of);
  /// Opens the next slice of the trend, and halves their number if need be.
  void extend_trend(std::int64_t start_ns);
  /// Adds the same work of another run. The trends are laid over each other from start to end, and
  /// the first launch is the earlier one.
  void merge(const EventTotals& other);
};

/// Device work that was enqueued directly inside a zone.
struct ZoneLoad {
  std::uint64_t launches = 0;
  std::int64_t device_ns = 0;
  // Of an operator: its calls with recorded shapes, and what those shapes call for.
  std::uint64_t shaped_calls = 0;
  double flops = 0;
  double bytes = 0;
};

/// One step of a program's main loop, with the commands that were enqueued during it.
struct StepTotals {
  std::string name;
  std::optional<std::int64_t> host_ns;
  std::uint64_t launches = 0;
  std::int64_t device_ns = 0;
};

/// The sums over all replays of one graph.
struct GraphTotals {
  model::Id call = 0;
  model::Id device = 0;
  std::uint64_t signature = 0;  ///< a hash of the names of its commands
  Distribution replays;         ///< each from the start of its first command to the end of its last
  std::uint64_t kernels = 0;
  std::uint64_t transfers = 0;
  std::int64_t device_ns = 0;
  std::int64_t call_ns = 0;

  void merge(const GraphTotals& other);
};

/// The memory that a program's own calls took on one device. Times count from the run's start.
struct MemoryTotals {
  model::Id device = 0;
  std::uint64_t allocations = 0;
  std::uint64_t releases = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t held_bytes = 0;  ///< after the last call
  std::int64_t peak_bytes = 0;
  std::int64_t peak_ns = 0;
  std::int64_t step_ns = 1024;
  std::vector<std::int64_t> most_bytes;  ///< the most that was held in each step
};

/// How a device spent the time in which it was in use, with overlap counted once.
struct DeviceTimes {
  std::int64_t active_ns = 0;   ///< from the start of its first command to the end of its last
  std::int64_t compute_ns = 0;  ///< in kernels that are no collectives
  std::int64_t communication_ns = 0;          ///< in collectives
  std::int64_t exposed_communication_ns = 0;  ///< in collectives, and in no other kernel
};

struct Collective {
  model::Id name = 0;
  std::int64_t duration_ns = 0;
};

/// How much of each of some equal steps of recorded time something was going on.
struct Usage {
  std::int64_t origin_ns = 0;
  std::int64_t step_ns = 0;
  std::vector<std::int64_t> busy_ns;

  [[nodiscard]] std::int64_t total_ns() const;
  /// Adds another run's, with the starts of the two runs aligned.
  void merge(const Usage& other);
};

/// A part of the time axis.
struct Stretch {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;

  [[nodiscard]] std::int64_t length_ns() const { return end_ns - begin_ns; }
};

/// What follows from the order of events in time. Hidden work is in these figures, and whatever ran
/// during an unrecorded stretch is not.
struct TimelineTotals {
  std::vector<Usage> devices;                            ///< by id in the catalog
  std::vector<std::optional<DeviceTimes>> device_times;  ///< likewise
  // Each includes the one before, with overlap counted once.
  std::int64_t kernels_ns = 0;
  std::int64_t commands_ns = 0;
  std::int64_t commands_and_builds_ns = 0;
  /// Idle time before commands that were enqueued just after the device had run dry.
  std::int64_t round_trip_ns = 0;
  /// Idle time between commands, while the host was long in enqueueing the next.
  std::int64_t host_late_ns = 0;
  std::int64_t first_ns = model::time_limit_ns;
  std::int64_t last_ns = -model::time_limit_ns;
  bool is_exact = true;  ///< false where overlap with very long events had to be estimated
  // These know only the stretches that have ended. Progress tells of one that goes on.
  std::int64_t unrecorded_ns = 0;
  std::optional<Stretch> first_unrecorded;
  std::optional<Stretch> last_unrecorded;
};

/// All that a summary needs of one run's events. Ids are those of the run's catalog.
struct RunTotals {
  std::vector<EventTotals> by_key;
  /// The entries of `by_key` that have stacks, shared out among those, and the host's samples.
  std::vector<EventTotals> by_stack;
  std::vector<ZoneLoad> zones;    ///< by id
  std::vector<StepTotals> steps;  ///< only under Grouping::step
  std::vector<GraphTotals> graphs;
  std::vector<MemoryTotals> memory;
  std::vector<std::vector<Collective>> collectives;  ///< by device id, in the order of time
  TimelineTotals timeline;
  RunCauses causes;  ///< not stored
};

}  // namespace kernlap::analyze
