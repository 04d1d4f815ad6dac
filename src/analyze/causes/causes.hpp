// Why the devices stood idle, which host code is to blame, and what a change would gain.
// docs/findings.md explains these figures.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/places.hpp"
#include "model/event.hpp"

namespace kernlap::analyze {

/// An array with an entry for each value of an enumeration.
template <class Enum, class Value, std::size_t Size>
struct EnumArray {
  std::array<Value, Size> values{};

  Value& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  const Value& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
};

enum class IdleCause : std::uint8_t {
  start_up,        ///< the device's first command had not been enqueued yet
  build,           ///< the host was building device code
  host_late,       ///< the host was doing other things before it enqueued the next command
  round_trip,      ///< the host learned that work had ended, and enqueued more at once
  dependency,      ///< the next command was waiting for a command of another queue
  launch_latency,  ///< the next command was on its way to the device
  exit,            ///< the device's last command had ended
  unknown,
};
inline constexpr auto idle_cause_names =
    std::to_array<std::string_view>({"start_up", "build", "host_late", "round_trip", "dependency",
                                     "launch_latency", "exit", "unknown"});

/// The idle time of one device, in nanoseconds for each cause.
using IdleLedger = EnumArray<IdleCause, std::int64_t, idle_cause_names.size()>;

/// Is told each piece of the gap before a command, in the trace's own time. It is not told of the
/// time after a device's last command, or of a gap that holds unrecorded time.
using GapListener = std::function<void(model::Id device, std::int64_t begin_ns, std::int64_t end_ns,
                                       IdleCause cause)>;

/// The sorts of idle time among which the host's functions are told apart.
enum class HostPhase : std::uint8_t { start_up, late, round_trip, exit };
using PhaseTimes = EnumArray<HostPhase, std::int64_t, 4>;

/// A function that ran while a device was idle. Where the host was not sampled, it is a range.
struct HostIdleRow {
  Place place;  ///< with the line that has the most time
  std::int64_t idle_ns = 0;
  std::int64_t start_up_ns = 0;  ///< the part of `idle_ns` before the first command
  std::int64_t line_ns = 0;      ///< the part of `idle_ns` on the line of `place`
};

/// Host code that holds much of one phase's idle time.
struct Culprit {
  Place place;
  std::vector<Place> callers;  ///< the nearest few in the user's own code
  std::string inside;          ///< the library function or system call that it was mostly in
  bool is_blocked = false;     ///< the thread was mostly not running
  bool is_range = false;       ///< `place.function` is the name of a zone or an operator
  std::int64_t idle_ns = 0;
  std::int64_t line_ns = 0;  ///< the part of `idle_ns` on the line of `place`
  /// The part of `idle_ns` that is the program's own, and neither a driver's nor a loader's.
  std::int64_t removable_ns = 0;
};

/// The changes to a program whose gain a replay predicts.
enum class Change : std::uint8_t {
  no_host_work,  ///< the late host's main culprit takes no time, or else none of its work does
  no_waits,      ///< the host waits only once, at the end
  no_waits_nor_host_work,   ///< both of these
  no_launch_cost,           ///< launches, and the short host work between them, take no time
  no_repeated_copies,       ///< each transfer that recurs is made once
  no_tiny_copies,           ///< the transfers of a few kibibytes are gathered into one
  no_repeated_builds,       ///< each program is built once
  no_repeated_allocations,  ///< nothing is allocated or freed once commands run
  no_chain,                 ///< no queue waits for another
};

/// What a Change would take away, and what that would gain, in one run.
struct Trial {
  std::uint64_t count = 0;              ///< of the events that it takes away
  std::int64_t time_ns = 0;             ///< that those events took
  std::string name;                     ///< of the operation that has most of that time
  std::optional<Place> place;           ///< that has most of that time
  std::optional<std::int64_t> gain_ns;  ///< none where a replay would not be honest
};

/// What is known of the causes in one run, or as the mean over several.
struct Causes {
  std::vector<HostIdleRow> host_during_idle;  ///< the longest first
  /// For each phase, the few that hold the most of it, the first of them foremost.
  EnumArray<HostPhase, std::vector<Culprit>, 4> culprits;
  EnumArray<Change, Trial, 9> trials;
  /// The time in which the host was late by 200 us or more, where a run has a single device.
  std::int64_t long_late_ns = 0;
  std::int64_t long_late_in_launch_gaps_ns = 0;
  // Of the late host's time, what the samples show on lines that call the API, and on other lines.
  std::int64_t late_in_calls_ns = 0;
  std::int64_t late_in_own_code_ns = 0;
  /// Idle time in short gaps that only the cost of launching explains, and the kernels after them.
  std::int64_t launch_gaps_ns = 0;
  std::uint64_t launch_gaps = 0;
};

/// The ledger of one device in one run, up to the end of its last command.
struct OpenLedger {
  IdleLedger idle;
  std::int64_t covered_ns = 0;  ///< the recorded time up to that end
  std::int64_t later_builds_ns = 0;
  std::int64_t unrecorded_ns = 0;  ///< how much of the run's unrecorded time lies before that end
};

struct RunCauses {
  std::vector<std::optional<OpenLedger>> devices;  ///< by id in the catalog
  Causes causes;
};

}  // namespace kernlap::analyze
