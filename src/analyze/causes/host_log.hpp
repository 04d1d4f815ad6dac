// Keeps what one host thread did lately, until the next command tells whether a device was idle
// meanwhile. All times are the trace's own.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyze/causes/causes.hpp"
#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// The times in which a thread waited for a device.
class WaitLog {
 public:
  /// Waits that ended before `needed_from_ns` may be forgotten.
  void add(Stretch wait, std::int64_t needed_from_ns) {
    if (waits_.size() >= tidy_at_) [[unlikely]] {
      tidy(needed_from_ns);
    }
    is_sorted_ = is_sorted_ && (waits_.empty() || waits_.back().end_ns <= wait.end_ns);
    waits_.push_back(wait);
  }

  /// The waits that end at `time_ns` or later, in order. It is quick for times near the last one.
  std::span<const Stretch> ending_from(std::int64_t time_ns) {
    if (!is_sorted_) [[unlikely]] {
      sort();
    }
    while (cursor_ > 0 && waits_[cursor_ - 1].end_ns >= time_ns) {
      --cursor_;
    }
    while (cursor_ < waits_.size() && waits_[cursor_].end_ns < time_ns) {
      ++cursor_;
    }
    return std::span(waits_).subspan(cursor_);
  }

 private:
  void sort();
  void tidy(std::int64_t needed_from_ns);

  std::vector<Stretch> waits_;
  std::size_t cursor_ = 0;
  std::size_t tidy_at_ = 0;
  bool is_sorted_ = true;
};

/// Where a thread was: in which sampled stack, or in which range. A *label* numbers these.
class ActivityLog {
 public:
  /// Activities come in the order of their beginnings. Where they nest, the inner one counts.
  void add(Stretch activity, std::uint32_t label, std::int64_t needed_from_ns);
  /// Adds each label's part of the stretch to `times[label][phase]`. No moment is credited twice.
  ///
  /// A sampler sees a thread only at the end of each activity. With `are_glimpses`, one that ends
  /// after the stretch therefore gives its part to the label that was last seen in this phase. Gaps
  /// that are shorter than the time between samples would otherwise go to the waits around them.
  void credit(Stretch stretch, HostPhase phase, bool are_glimpses, std::vector<PhaseTimes>& times);
  [[nodiscard]] bool empty() const { return first_ == pieces_.size() && open_.empty(); }

 private:
  struct Piece {
    Stretch stretch;
    std::uint32_t label;
  };

  /// Turns the open activities into pieces, as far as `time_ns`.
  void flatten_until(std::int64_t time_ns);
  void tidy(std::int64_t needed_from_ns);

  std::vector<Piece> open_;    ///< the activities that reach past `flat_until_ns_`, innermost last
  std::vector<Piece> pieces_;  ///< in order, and without overlap
  std::size_t first_ = 0;      ///< the pieces before it are used up
  std::size_t tidy_at_ = 0;
  EnumArray<HostPhase, std::optional<std::uint32_t>, 4> last_seen_;
  std::int64_t flat_until_ns_ = model::missing;
  std::int64_t credited_until_ns_ = model::missing;
};

}  // namespace kernlap::analyze
