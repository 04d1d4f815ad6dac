// The time axis of the passes: a run without the stretches that were not recorded.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/timeline/pass.hpp"
#include "analyze/totals/event_totals.hpp"
#include "model/progress.hpp"

namespace kernlap::analyze {

/// Takes the unrecorded stretches out of each event's times, before any pass sees it. That leaves
/// "recorded time", in which a pause has no length, and so can never look like an idle device.
class RecordedTime {
 public:
  /// Nothing before `origin_ns` or after `limit_ns` counts.
  RecordedTime(std::int64_t origin_ns, std::int64_t limit_ns);

  /// Stretches come in the order of time. If events have already been converted past its beginning,
  /// that part stays in the axis, and is returned in recorded time.
  std::optional<Stretch> add_unrecorded(Stretch stretch);
  /// Ends the axis where an unrecorded stretch begins that has no end yet, if there is one.
  void leave_out_open_stretch(const model::Progress& progress);

  /// Converts the times of the next event of the stream, and sets the flags that follow from them.
  [[gnu::always_inline]] void convert(PassEvent& event) {
    event.start_ns = std::clamp(event.start_ns, origin_ns_, limit_ns_);
    event.end_ns = std::clamp(event.end_ns, origin_ns_, limit_ns_);
    event.is_late = event.start_ns < latest_start_ns_;
    latest_start_ns_ = std::max(latest_start_ns_, event.start_ns);
    const std::int64_t earlier_work_end_ns = latest_work_end_ns_;
    if (is_work(event.role)) {
      latest_work_end_ns_ = std::max(latest_work_end_ns_, event.end_ns);
    } else if (event.role != Role::zone_end) {
      // A stage that was given its time by the program may seem to end after the run.
      latest_mark_ns_ = std::max(latest_mark_ns_, event.start_ns);
    }
    if (!cuts_.empty()) [[unlikely]] {
      event.cut_before_start_ns = cut_before(event.start_ns);
      event.cut_before_end_ns = cut_before(event.end_ns);
      event.follows_unrecorded_time = event.cut_before_start_ns > cut_before(earlier_work_end_ns);
      event.start_ns -= event.cut_before_start_ns;
      event.end_ns -= event.cut_before_end_ns;
      event.call_ns -= cut_before(event.call_ns);
    }
  }

  /// Nothing after this time counts.
  [[nodiscard]] std::int64_t limit_ns() const { return limit_ns_; }

  /// Writes the extent of the events and of the unrecorded stretches.
  void finish(TimelineTotals& timeline) const;

 private:
  /// A stretch that is taken out of the axis.
  struct Cut {
    Stretch stretch;
    std::int64_t earlier_ns = 0;  ///< the length of all cuts before this one
  };

  /// How much time is taken out before a moment.
  [[nodiscard]] std::int64_t cut_before(std::int64_t time_ns) const;
  [[nodiscard]] std::int64_t converted_until_ns() const {
    return std::max(latest_work_end_ns_, latest_start_ns_);
  }

  std::int64_t origin_ns_;
  std::int64_t limit_ns_;
  std::int64_t latest_start_ns_;
  std::int64_t latest_work_end_ns_;
  std::int64_t latest_mark_ns_;  ///< of the host marks that show the run to be still going
  std::vector<Cut> cuts_;
  std::optional<Stretch> first_unrecorded_;
  std::optional<Stretch> last_unrecorded_;
  bool was_told_late_ = false;
};

/// Where the unrecorded stretch begins that has no end yet, if there is one. `last_closed` is the
/// latest that has an end.
std::optional<std::int64_t> open_stretch_begin(const model::Progress& progress,
                                               const std::optional<Stretch>& last_closed);

}  // namespace kernlap::analyze
