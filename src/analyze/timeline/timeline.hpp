// Runs the passes over the events of one run, in the order of time.
//
//   add ─► OrderedStream ─► RecordedTime ─► each pass of passes.hpp ─► RunTotals
//
// The analysis of causes (see causes/cause_analysis.hpp) follows the same stream.
#pragma once

#include <cstdint>

#include "analyze/causes/cause_analysis.hpp"
#include "analyze/timeline/ordered_stream.hpp"
#include "analyze/timeline/passes.hpp"
#include "analyze/timeline/recorded_time.hpp"

namespace kernlap::analyze {

/// A copy goes on from where the original stood, which gives the figures so far of a live run.
class Timeline {
 public:
  /// Nothing before `origin_ns` or after `limit_ns` counts.
  Timeline(std::int64_t origin_ns, std::int64_t limit_ns);

  void set_gap_listener(GapListener listener) {
    causes_.accounts().set_listener(std::move(listener));
  }

  /// Call it for each batch, before any of its events is added.
  void begin_batch(const model::Catalog& catalog, const model::Batch& batch) {
    causes_.begin_batch(catalog, batch, stream_);
  }
  [[gnu::always_inline]] void add_command(Role role, std::uint32_t totals_index,
                                          const model::Command& command) {
    stream_.add(causes_.event_of(role, totals_index, command));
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
  void run_passes(std::size_t events_kept, const model::Catalog& catalog, RunTotals& run);

  OrderedStream stream_;
  RecordedTime recorded_time_;
  Passes passes_;
  CauseAnalysis causes_;
};

}  // namespace kernlap::analyze
