#pragma once

#include <cstdint>
#include <limits>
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

  [[nodiscard]] bool is_open_at(std::int64_t tick) const {
    return always_open_ || !is_closed_at(tick);
  }
  /// For a tick at which the gate is closed: whether it is open at any time up to `last`.
  [[nodiscard]] bool opens_between(std::int64_t first, std::int64_t last) const;
  /// Whether anything may have been left out.
  [[nodiscard]] bool was_ever_closed() const { return !always_open_; }

  /// A moment at which the gate closed or opened.
  struct Change {
    std::int64_t tick;
    bool is_closed;
  };
  /// Those since the last call, oldest first. A delay closes the gate at the lowest of all ticks.
  std::vector<Change> take_changes() { return std::exchange(changes_, {}); }

 private:
  void note_changes(std::vector<std::int64_t> moments);
  [[nodiscard, gnu::noinline]] bool is_closed_at(std::int64_t tick) const;

  std::int64_t from_ns_;
  std::int64_t until_ns_;
  std::int64_t from_tick_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t until_tick_ = std::numeric_limits<std::int64_t>::max();
  bool always_open_ = false;
  std::uint64_t switches_ = 0;
  std::vector<std::int64_t> recent_switches_;
  bool is_closed_ = false;  ///< after the last change
  std::vector<Change> changes_;
};

}  // namespace kernlap::collect
