// Knows in which stretches of a run the user wants events recorded.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "collect/tick_converter.hpp"
#include "record/control.hpp"

namespace kernlap::collect {

/// When to record: not before a delay, not after a duration, and not while paused.
class RecordingWindow {
 public:
  /// Times on the monotonic clock.
  RecordingWindow(std::int64_t from_ns, std::int64_t until_ns)
      : from_ns_(from_ns), until_ns_(until_ns) {}

  /// Learns of pauses. Call it after noting the rings' heads and before reading up to them.
  void update(record::Control& control, TickConverter& ticks);

  [[nodiscard]] bool is_open_at(Ticks tick) const { return always_open_ || !is_closed_at(tick); }
  /// For a tick at which the window is closed: whether it is open at any time up to `last`.
  [[nodiscard]] bool opens_between(Ticks first, Ticks last) const;
  /// Whether anything may have been left out.
  [[nodiscard]] bool was_ever_closed() const { return !always_open_; }

  /// A moment at which the window closed or opened.
  struct Change {
    Ticks tick;
    bool is_closed;
  };
  /// Those since the last call, oldest first. A delay closes the window at the lowest of all ticks.
  std::vector<Change> take_changes() { return std::exchange(changes_, {}); }

 private:
  void note_changes(std::vector<Ticks> moments);
  [[nodiscard, gnu::noinline]] bool is_closed_at(Ticks tick) const;

  std::int64_t from_ns_;
  std::int64_t until_ns_;
  Ticks from_tick_ = record::latest_ticks;
  Ticks until_tick_ = record::latest_ticks;
  bool always_open_ = false;
  std::uint64_t switches_ = 0;
  std::vector<Ticks> recent_switches_;
  bool is_closed_ = false;  ///< after the last change
  std::vector<Change> changes_;
};

}  // namespace kernlap::collect
