// The summary of one or more runs, from which every report is made.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/figures.hpp"
#include "analyze/totals/event_totals.hpp"
#include "analyze/totals/totals_key.hpp"
#include "model/catalog.hpp"
#include "model/progress.hpp"

namespace kernlap::analyze {

/// How the time of a kernel is shared out among the runs. It counts all rows of the kernel's name,
/// because each rank may have a device, a queue and a build of its own.
struct Imbalance {
  std::int64_t total_ns = 0;
  std::int64_t least_ns = 0;
  std::int64_t most_ns = 0;
  std::size_t slowest_run = 0;
};

/// A kernel that got slower over a run.
struct Slowdown {
  double early_ns = 0;
  double late_ns = 0;
  double lost_ns = 0;
};

/// A kernel, a sort of transfer, a build, a wait, an API call, an instant or a counter.
struct Row {
  std::string name;
  model::Backend backend;
  std::optional<std::uint32_t> device_id;
  std::optional<model::Program> program;
  std::string group;       ///< what tells it from its namesakes, where rows are grouped
  EventTotals totals;      ///< the ids in its site mean nothing here
  std::uint64_t runs = 0;  ///< those that have the row
  Imbalance imbalance;
  std::optional<Slowdown> slowdown;  ///< the times of the worst run, and the loss of all

  /// Of a transfer. Mapping often moves nothing, and would show a speed that no memory has.
  [[nodiscard]] std::optional<double> bytes_per_second() const {
    if (totals.timed_bytes == 0 || totals.duration.total_ns == 0 ||
        (totals.site.flags & model::Site::mapping) != 0) {
      return std::nullopt;
    }
    return 1e9 * static_cast<double>(totals.timed_bytes) /
           static_cast<double>(totals.duration.total_ns);
  }
};

/// With the name, this is what the rows that share an Imbalance have in common.
inline std::string_view size_group_of(const Row& row, Grouping grouping) {
  return grouping == Grouping::size ? std::string_view(row.group) : std::string_view();
}

/// What one run adds to a zone's times.
struct ZoneShare {
  std::size_t run = 0;
  std::optional<std::int64_t> host_ns;
  std::int64_t device_ns = 0;
};

/// A zone, in the order of a walk through their tree.
struct ZoneRow {
  std::string name;
  std::optional<std::size_t> parent;
  std::size_t depth = 0;
  EventTotals totals;
  std::optional<std::int64_t> self_ns;  ///< not in a zone inside it
  std::int64_t self_host_late_ns = 0;   ///< of that, while the device waited for the host
  std::uint64_t launches = 0;           ///< these two include the zones inside it
  std::int64_t device_ns = 0;
  std::uint64_t self_launches = 0;  ///< these two are of what was enqueued directly in it
  std::int64_t self_device_ns = 0;
  bool is_operator = false;
  Throughput throughput;
  std::vector<ZoneShare> shares;  ///< a run may have several, or none; an operator has none

  /// None where it has launches, but none with a time.
  [[nodiscard]] std::optional<std::int64_t> device_time() const {
    return device_ns != 0 || launches == 0 ? std::optional(device_ns) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::int64_t> self_device_time() const {
    return self_device_ns != 0 || self_launches == 0 ? std::optional(self_device_ns) : std::nullopt;
  }
};

struct DeviceRow {
  model::Device device;
  model::Backend backend;
  std::uint64_t runs = 0;               ///< those that used it
  std::size_t last_run = 0;             ///< the index of the last of those
  std::optional<std::int64_t> busy_ns;  ///< with overlap counted once; the mean over those runs
  Usage usage;                          ///< likewise the mean
  std::optional<DeviceTimes> times;     ///< likewise
  std::optional<model::ClockFit> clock;
  std::optional<IdleLedger> idle;  ///< with `busy_ns`, it sums to the wall time of those runs
  /// The same, fitted so that it sums to the summary's wall time, which is the mean of all runs.
  std::optional<IdleLedger> fitted_idle;
};

/// Recorded wall time, split so that the parts sum to the whole. Where sorts overlap, the first one
/// counts. Work that a filter hides is still work.
struct WallSplit {
  std::int64_t kernels_ns = 0;
  std::int64_t transfers_ns = 0;
  std::int64_t builds_ns = 0;
  std::int64_t idle_ns = 0;
  std::int64_t unrecorded_ns = 0;  ///< the rest of the run, which is no part of the wall time

  [[nodiscard]] std::int64_t wall_ns() const {
    return kernels_ns + transfers_ns + builds_ns + idle_ns;
  }
};

struct RunRow {
  std::string path;
  model::Run run;
  std::vector<model::Process> processes;
  std::optional<std::int64_t> exit_status;
  bool complete = true;
  std::int64_t start_ns = 0;       ///< or where the window begins
  std::int64_t axis_start_ns = 0;  ///< when the earliest run started
  WallSplit split;
  /// From the first recorded moment to the last, counted from the start of the earliest run.
  Stretch shown;

  /// "rank 3", or else its file.
  [[nodiscard]] std::string label() const {
    return run.rank ? "rank " + std::to_string(*run.rank) : path;
  }
};

struct Launches {
  std::uint64_t timed = 0;
  std::uint64_t unfinished = 0;
  std::uint64_t failed = 0;
  std::uint64_t suspect = 0;
  std::uint64_t dropped = 0;

  [[nodiscard]] std::uint64_t seen() const {
    return timed + unfinished + failed + suspect + dropped;
  }
};

struct Finding {
  std::string code;
  std::string evidence;
  std::string advice;
  std::int64_t gain_ns = 0;                      ///< at most, in a run
  std::optional<std::int64_t> expected_gain_ns;  ///< none where no honest prediction exists
  std::optional<Place> place;                    ///< of the code to change
  std::string kernel;                            ///< the name of the one that it is about, if any
};

struct TraceSummary {
  Grouping grouping = Grouping::none;
  bool complete = true;
  bool partial = false;  ///< something was left out on purpose
  std::vector<RunRow> runs;
  Launches launches;
  std::uint64_t dropped_others = 0;
  std::uint64_t hidden_launches = 0;  ///< work that a filter or the edge of a window hides
  std::uint64_t hidden_transfers = 0;
  /// Some of the idle time may be none: a recording left something out without saying when.
  bool has_unmarked_gaps = false;
  std::size_t kernels_left_out = 0;  ///< rows that were cut off the end of `kernels`

  // Means over the runs.
  WallSplit split;
  std::int64_t round_trip_ns = 0;
  std::int64_t host_late_ns = 0;
  std::optional<std::int64_t> cost_ns;
  bool busy_is_exact = true;

  std::vector<DeviceRow> devices;  ///< by device_id
  // Each by total time, the longest first.
  std::vector<Row> kernels;
  std::vector<Row> transfers;
  std::vector<Row> builds;
  std::vector<Row> waits;
  std::vector<Row> instants;
  std::vector<Row> counters;
  /// Every API function that the host called. `totals.blocking` counts the calls that are also in
  /// `waits` or `builds`, and `totals.bytes` is what the calls allocated.
  std::vector<Row> calls;
  std::vector<CallSite> call_sites;
  std::vector<HostFunction> host_functions;
  std::vector<GraphRow> graphs;
  std::vector<ZoneRow> zones;
  std::vector<OperatorRow> operators;
  std::optional<Steps> steps;
  std::vector<MemoryRow> memory;
  std::vector<Participant> participants;
  std::optional<Straggler> straggler;

  Causes causes;
  std::vector<Finding> findings;
  std::vector<model::Notice> warnings;

  /// "outer/inner".
  [[nodiscard]] std::string path_of(const ZoneRow& zone) const {
    return zone.parent ? path_of(zones[*zone.parent]) + '/' + zone.name : zone.name;
  }

  /// The call site with the most time of the events of a name, or null where none has a stack.
  [[nodiscard]] const Place* main_place_of(model::Kind kind, std::string_view name) const {
    for (const CallSite& site : call_sites) {
      if (site.kind == kind && site.name == name) {
        return &site.place;
      }
    }
    return nullptr;
  }

  /// "rank 3", or "device 1" where one trace has several participants.
  [[nodiscard]] std::string label_of(const Participant& participant) const {
    std::string device = "device " + std::to_string(participant.device_id);
    if (runs.size() == 1) {
      return device;
    }
    const bool is_alone = std::ranges::count(participants, participant.run, &Participant::run) == 1;
    return runs[participant.run].label() + (is_alone ? "" : ", " + device);
  }
};

}  // namespace kernlap::analyze
