// Puts the events of a run in the order of their starts, in memory that does not grow with the run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "analyze/timeline/timeline_event.hpp"
#include "base/cache.hpp"

namespace kernlap::analyze {

/// The events of one batch, on their way into an OrderedStream.
struct Arrivals {
  std::vector<TimelineEvent> in_order;
  std::vector<TimelineEvent> strays;

  /// `latest_start_ns` is that of all the events in order so far, and is kept up to date.
  [[gnu::always_inline]] void add(const TimelineEvent& event, std::int64_t& latest_start_ns) {
    const bool is_in_order = event.start_ns >= latest_start_ns;
    if (is_in_order) {
      latest_start_ns = event.start_ns;
      base::prefetch_for_writing(in_order.data() + in_order.size());
    }
    // Copying the fields one by one keeps the event in registers until it is stored.
    (is_in_order ? in_order : strays)
        .emplace_back(event.start_ns, event.end_ns, event.call_ns, event.totals_index, event.role,
                      event.flags, event.thread, event.queue);
  }
};

/// Events arrive in about the order of time, and wait in a window until enough later ones have
/// arrived. An event that is further out of order than the window is long leaves it out of order.
///
/// Most events arrive in order. Those are appended to blocks, and are never sorted or moved. Only
/// the others, the strays, are sorted, and the two sequences are merged as they leave.
class OrderedStream {
 public:
  /// How many events the window holds back while a run goes on.
  static constexpr std::size_t window_events = std::size_t{1} << 16;

  /// Leaves the arrivals empty.
  void take(Arrivals& arrivals);

  /// Calls `consume(event)` for the earliest events, and keeps at least `kept` in the window.
  template <class Consume>
  void release(std::size_t kept, Consume consume) {
    // With some slack, the strays are not sorted anew for every small batch.
    if (events_in_blocks_ + strays_.size() > kept + (kept / 4)) {
      sort_strays();
      merge_earliest(kept, consume);
    }
  }

 private:
  template <class Consume>
  void merge_earliest(std::size_t kept, Consume consume) {
    auto stray = strays_.cbegin();
    const auto strays_end = strays_.cend();
    const auto can_spare = [&](std::size_t leaving) {
      return events_in_blocks_ + static_cast<std::size_t>(strays_end - stray) >= kept + leaving;
    };
    while (!blocks_.empty() && can_spare(blocks_.front().size())) {
      for (const TimelineEvent& event : blocks_.front()) {
        base::prefetch_for_reading(&event);
        for (; stray != strays_end && stray->start_ns < event.start_ns; ++stray) {
          consume(*stray);
        }
        consume(event);
      }
      recycle_first_block();
    }
    for (; stray != strays_end && can_spare(events_in_blocks_ + 1); ++stray) {
      consume(*stray);
    }
    strays_.erase(strays_.cbegin(), stray);
    sorted_strays_ = strays_.size();
  }

  void sort_strays();
  void recycle_first_block();

  std::deque<std::vector<TimelineEvent>> blocks_;
  std::size_t events_in_blocks_ = 0;
  /// Emptied blocks are used again, because new memory would have to be faulted in.
  std::vector<std::vector<TimelineEvent>> spare_blocks_;
  std::vector<TimelineEvent> strays_;
  std::size_t sorted_strays_ = 0;  ///< how many at the front of `strays_` are in order
};

}  // namespace kernlap::analyze
