// The parts of a summary beside its rows and zones: call sites, operators, steps, graphs, memory
// and the ranks that communicate.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyze/places.hpp"
#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// The events of one name that came from one path through the user's own code.
struct CallSite {
  model::Kind kind = model::Kind::kernel;
  std::string name;          ///< of the kernel, transfer, wait, build or call
  Place place;               ///< the innermost frame of the user's own code
  std::vector<Place> stack;  ///< the innermost first; of several, the one with the most events
  std::uint64_t count = 0;
  std::optional<std::int64_t> total_ns;
  /// Only some events had a stack. The sites of a name still sum to its true count and time.
  bool is_estimated = false;
};

/// The time that the samples of all threads found at one place of the user's own code.
struct HostFunction {
  Place place;
  std::int64_t running_ns = 0;
  std::int64_t blocked_ns = 0;
};

/// The work that an operator's shapes call for, and the device time in which it was done.
struct Throughput {
  double flops = 0;
  double bytes = 0;
  std::int64_t device_ns = 0;

  void merge(const Throughput& other) {
    flops += other.flops;
    bytes += other.bytes;
    add_to(device_ns, other.device_ns);
  }
  [[nodiscard]] std::optional<double> flops_per_second() const { return per_second(flops); }
  [[nodiscard]] std::optional<double> bytes_per_second() const { return per_second(bytes); }

 private:
  [[nodiscard]] std::optional<double> per_second(double amount) const {
    if (amount <= 0 || device_ns <= 0) {
      return std::nullopt;
    }
    return 1e9 * amount / static_cast<double>(device_ns);
  }
};

/// All calls of a framework's operator, wherever they stand in the tree of zones.
struct OperatorRow {
  std::string name;
  EventTotals totals;  ///< on the host, without the calls within a call of itself
  std::int64_t self_ns = 0;
  /// These two include the operators inside it. A call within a call of itself counts once.
  std::uint64_t launches = 0;
  std::int64_t device_ns = 0;
  std::int64_t self_device_ns = 0;
  Throughput throughput;
};

/// The zones that mark the repetitions of a program's main loop.
struct Steps {
  std::string name;    ///< without the step's number
  EventTotals totals;  ///< on the host
  std::uint64_t launches = 0;
  std::int64_t device_ns = 0;
  std::vector<StepTotals> each;  ///< under Grouping::step, or after SummaryBuilder::list_steps()
};

/// The replays of one graph or command buffer.
struct GraphRow {
  std::string call;  ///< the API function that launches it
  std::optional<std::uint32_t> device_id;
  GraphTotals totals;
};

struct MemoryRow {
  std::optional<std::uint32_t> device_id;
  MemoryTotals totals;  ///< of the run with the highest peak; times count from that run's start
  std::size_t run = 0;  ///< which run that is
};

/// A device of one run that took part in collectives.
struct Participant {
  std::size_t run = 0;
  std::uint32_t device_id = 0;
  DeviceTimes times;
  std::uint64_t collectives = 0;
};

/// The participant that the others wait for longest. A collective ends for all at about the same
/// time, so the one for which it was shortest came last.
struct Straggler {
  std::size_t participant = 0;
  std::uint64_t collectives = 0;    ///< those that all participants ran
  std::uint64_t last_arrivals = 0;  ///< how many of those it came last to
  std::int64_t wait_ns = 0;         ///< how long each of the others waited for it, on average
  std::int64_t own_wait_ns = 0;     ///< how long it waited for them in the remaining collectives
};

}  // namespace kernlap::analyze
