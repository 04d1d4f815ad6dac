// Runs the passes over the events of one run, in the order of time.
//
//   add ─► OrderedStream ─► RecordedTime ─► each pass of passes.hpp ─► RunTotals
#pragma once

#include <cstdint>

#include "analyze/timeline/ordered_stream.hpp"
#include "analyze/timeline/passes.hpp"
#include "analyze/timeline/recorded_time.hpp"

namespace kernlap::analyze {

/// A copy goes on from where the original stood, which gives the figures so far of a live run.
class Timeline {
 public:
  /// Nothing before `origin_ns` or after `limit_ns` counts.
  Timeline(std::int64_t origin_ns, std::int64_t limit_ns);

  void add_command(Role role, std::uint32_t totals_index, const model::Command& command) {
    stream_.add(role, totals_index, command.start_ns, command.end_ns, command.call_begin_ns);
  }
  void add_build(std::uint32_t totals_index, Stretch build) {
    stream_.add(Role::build, totals_index, build.begin_ns, build.end_ns, 0);
  }
  void add_wait(std::uint32_t totals_index, Stretch wait) {
    if (wait.length_ns() >= shortest_marked_ns) {
      stream_.add(Role::wait_end, totals_index, wait.end_ns, wait.end_ns, wait.begin_ns);
    }
  }
  void add_zone(std::uint32_t totals_index, Stretch zone) {
    if (zone.length_ns() >= shortest_marked_ns) {
      stream_.add(Role::zone_begin, totals_index, zone.begin_ns, zone.begin_ns, 0);
      stream_.add(Role::zone_end, totals_index, zone.end_ns, zone.end_ns, 0);
    }
  }
  /// Stretches come in the order of time.
  void add_unrecorded(Stretch stretch);

  /// Hands the passes the events whose order is settled. Call it after each batch.
  void advance(const model::Catalog& catalog, RunTotals& run);
  /// Hands them all the others, and has them write their figures. It is the last call.
  void finish(const model::Catalog& catalog, const model::Progress& progress, RunTotals& run);

 private:
  /// Shorter zones and waits are too many to put in order, so the passes do not see them.
  static constexpr std::int64_t shortest_marked_ns = 100'000;

  void run_passes(std::size_t events_kept, const model::Catalog& catalog, RunTotals& run);

  OrderedStream stream_;
  RecordedTime recorded_time_;
  Passes passes_;
};

}  // namespace kernlap::analyze
