#pragma once

#include "kernlap/detail/standard.hpp"

namespace kernlap {
namespace detail {
class Event;
}

/// A place in a stream of work: it is reached when all work before it is done. Copies are the same
/// marker, and threads may share one. Every call binds the marker's device and restores the
/// caller's. A failure throws Error.
class KERNLAP_API Marker {
 public:
  /// One that was never placed, and can only be assigned to.
  Marker() = default;
  /// For kernlap's back ends. It takes the event over.
  explicit Marker(const detail::Event* event) noexcept : event_(event) {}
  Marker(const Marker& other) noexcept;
  Marker(Marker&& other) noexcept : event_(std::exchange(other.event_, nullptr)) {}
  Marker& operator=(Marker other) noexcept {
    std::swap(event_, other.event_);
    return *this;
  }
  ~Marker();

  /// Whether it was placed.
  explicit operator bool() const noexcept { return event_ != nullptr; }

  /// Blocks until it is reached.
  void synchronize() const;
  /// Whether it has been reached. Does not block.
  [[nodiscard]] bool ready() const;
  /// Blocks for both, which must be of one device. Negative if `start` was reached later.
  [[nodiscard]] Duration measure_from(const Marker& start) const;

  friend Duration operator-(const Marker& end, const Marker& start) {
    return end.measure_from(start);
  }

 private:
  friend class Timer;
  [[nodiscard]] KERNLAP_LOCAL Duration measure_from(const Marker& start,
                                                    std::string_view label) const;
  [[nodiscard]] KERNLAP_LOCAL const detail::Event& event() const;

  const detail::Event* event_ = nullptr;
};

namespace cpu {

/// Now, on the monotonic clock.
KERNLAP_API Marker mark();

}  // namespace cpu
}  // namespace kernlap
