// Gathers what the passes and the analysis of causes need of each batch, as a Portion.
#pragma once

#include <cstdint>

#include "analyze/causes/cause_analysis.hpp"
#include "analyze/timeline/pass_runner.hpp"

namespace kernlap::analyze {

/// A copy goes on from where the original stood, which gives the figures so far of a live run.
class Timeline {
 public:
  /// Nothing before `origin_ns` or after `limit_ns` counts.
  Timeline(std::int64_t origin_ns, std::int64_t limit_ns)
      : latest_start_ns_(origin_ns), runner_(origin_ns, limit_ns) {}

  void set_gap_listener(GapListener listener) {
    runner_.accounts().set_listener(std::move(listener));
  }

  /// Call it for each batch, before any of its events is added.
  void begin_batch(const model::Catalog& catalog, const model::Batch& batch);
  /// No command of this key has started earlier.
  void note_first_start(std::uint32_t totals_index, std::int64_t start_ns) {
    portion_.first_starts.push_back({totals_index, start_ns});
  }
  [[gnu::always_inline]] void add_command(Role role, std::uint32_t totals_index,
                                          const model::Command& command) {
    add(causes_.event_of(role, totals_index, command));
  }
  void add_build(std::uint32_t totals_index, Stretch build) {
    add({build.begin_ns, build.end_ns, 0, totals_index, Role::build});
  }
  void add_wait(std::uint32_t totals_index, Stretch wait) {
    if (wait.length_ns() >= shortest_marked_ns) {
      add({wait.end_ns, wait.end_ns, wait.begin_ns, totals_index, Role::wait_end});
    }
  }
  void add_zone(std::uint32_t totals_index, Stretch zone) {
    if (zone.length_ns() >= shortest_marked_ns) {
      add({zone.begin_ns, zone.begin_ns, 0, totals_index, Role::zone_begin});
      add({zone.end_ns, zone.end_ns, 0, totals_index, Role::zone_end});
    }
  }
  /// Stretches come in the order of time.
  void add_unrecorded(Stretch stretch) { portion_.unrecorded.push_back(stretch); }

  /// Call it after each batch, and give the result to the runner, which may have its own thread.
  Portion& end_batch(const RunTotals& run);
  PassRunner& runner() { return runner_; }

  /// Writes the figures, once the runner has had every portion. It is the last call.
  void finish(const model::Catalog& catalog, const model::Progress& progress, RunTotals& run);

 private:
  [[gnu::always_inline]] void add(const TimelineEvent& event) {
    portion_.events.add(event, latest_start_ns_);
  }

  Portion portion_;
  std::int64_t latest_start_ns_;
  std::size_t known_keys_ = 0;
  CauseAnalysis causes_;
  PassRunner runner_;
};

}  // namespace kernlap::analyze
