// Splits a run's time into kernels, transfers and builds, with overlap counted once.
#pragma once

#include <algorithm>

#include "analyze/timeline/interval_union.hpp"
#include "analyze/timeline/pass.hpp"

namespace kernlap::analyze {

class WallSplitPass : public Pass {
 public:
  explicit WallSplitPass(std::int64_t origin_ns)
      : kernels_(origin_ns), commands_(origin_ns), all_work_(origin_ns) {}

  [[gnu::always_inline]] void on_work(PassEvent& work) {
    leave_notes(work);
    if (work.role == Role::kernel) {
      kernels_.add(work.start_ns, work.end_ns, work.is_late);
    }
    if (is_command(work.role)) {
      commands_.add(work.start_ns, work.end_ns, work.is_late);
    }
    all_work_.add(work.start_ns, work.end_ns, work.is_late);
  }

  void on_host_mark(PassEvent& mark) const { leave_notes(mark); }

  /// The stretch cannot be taken out of the time axis any more, so what seemed idle in it is moved
  /// to the unrecorded time instead.
  void on_late_unrecorded(Stretch stretch) {
    const std::int64_t busy_ns =
        all_work_.before(stretch.end_ns, true) - all_work_.before(stretch.begin_ns, true);
    late_unrecorded_ns_ +=
        stretch.length_ns() - std::clamp<std::int64_t>(busy_ns, 0, stretch.length_ns());
  }

  void finish(std::span<KeyTimes> /*keys*/, RunTotals& run) const {
    TimelineTotals& timeline = run.timeline;
    // Each union holds the one before it, but their estimates for late events may disagree.
    timeline.kernels_ns = kernels_.total_ns();
    timeline.commands_ns = std::max(commands_.total_ns(), timeline.kernels_ns);
    timeline.commands_and_builds_ns = std::max(all_work_.total_ns(), timeline.commands_ns);
    timeline.unrecorded_ns += late_unrecorded_ns_;
    if (!kernels_.is_exact() || !commands_.is_exact() || !all_work_.is_exact()) {
      timeline.is_exact = false;
    }
  }

 private:
  void leave_notes(PassEvent& event) const {
    event.dry_ns = all_work_.until_ns();
    event.follows_command = commands_.total_ns() != 0;
  }

  IntervalUnion kernels_;
  IntervalUnion commands_;
  IntervalUnion all_work_;
  std::int64_t late_unrecorded_ns_ = 0;
};

}  // namespace kernlap::analyze
