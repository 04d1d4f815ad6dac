// The event behind a Marker. Each back end implements it, and markers and timers call it.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernlap/marker.hpp"
#include "record/ticks.hpp"

namespace kernlap::detail {

class Event {
 public:
  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  virtual ~Event() = default;

  virtual void synchronize() const = 0;
  [[nodiscard]] virtual bool ready() const = 0;
  /// Names its device, for messages.
  [[nodiscard]] virtual std::string place() const = 0;

  /// Throws Error unless `start` is of this event's class and on its clock. The three functions
  /// that follow take only a `start` that has passed this check.
  void require_clock_of(const Event& start) const;
  /// Waits for both events.
  [[nodiscard]] virtual Duration since(const Event& start) const = 0;
  /// Empty unless both events have been reached. The program has not asked for this call, so it
  /// must neither wait nor make the driver submit any work.
  [[nodiscard]] virtual std::optional<Duration> since_if_reached(const Event& start) const = 0;
  /// Puts a measured time into the trace. A device's time is not the host's, so it becomes a
  /// sample of a counter, at `tick`.
  virtual void record(const Event& start, std::string_view label, Duration time,
                      record::Ticks tick) const;

  /// Whether it was reached when it was made, as a moment on the host is.
  [[nodiscard]] virtual bool is_on_host() const { return false; }
  /// Whether it only became a node of a graph that its stream is capturing. To ask the driver about
  /// such an event would spoil the capture. Call this straight after the event was placed.
  [[nodiscard]] virtual bool is_captured() const { return false; }
  /// Makes the driver submit the work up to this event, where it might never do so by itself.
  virtual void submit() const {}

  /// The number of the unread timer that this event has stopped, or 0. See unread_timers.hpp.
  mutable std::atomic<std::uint64_t> unread_timer = 0;

 private:
  /// `start` is of this event's class.
  [[nodiscard]] virtual bool shares_clock_with(const Event& start) const = 0;
};

}  // namespace kernlap::detail
