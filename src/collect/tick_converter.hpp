#pragma once

#include <cstdint>
#include <vector>

#include "base/clock.hpp"

namespace kernlap::collect {

/// Turns ticks into nanoseconds of the monotonic clock. The kernel keeps adjusting that clock's
/// rate, so the two are read together now and then, and ticks in between are interpolated.
class TickConverter {
 public:
  explicit TickConverter(base::TickSource source);

  [[nodiscard]] std::int64_t now() const { return base::read_ticks(source_); }

  /// Reads both clocks. Earlier ticks convert exactly, and always to the same time.
  void calibrate();

  /// Any tick gives a time that a trace can hold.
  std::int64_t to_ns(std::int64_t tick) { return to_ns(tick, piece_); }

  /// The line between two readings.
  struct Piece {
    std::uint64_t first_tick = 0;
    std::uint64_t ticks = 0;
    std::int64_t first_ns = 0;
    double ns_per_tick = 1;
  };
  /// For a loop, whose own `recent` piece can stay in registers.
  std::int64_t to_ns(std::int64_t tick, Piece& recent) {
    const std::uint64_t since = static_cast<std::uint64_t>(tick) - recent.first_tick;
    if (since < recent.ticks) [[likely]] {
      return recent.first_ns +
             static_cast<std::int64_t>(static_cast<double>(static_cast<std::int64_t>(since)) *
                                       recent.ns_per_tick);
    }
    const std::int64_t ns = to_ns_elsewhere(tick);
    recent = piece_;
    return ns;
  }

  /// The reverse, to within some nanoseconds for a recent time.
  [[nodiscard]] std::int64_t to_tick(std::int64_t ns) const;

  [[nodiscard]] double ns_per_tick() const;
  /// What one reading of the ticks costs, measured.
  [[nodiscard]] double read_cost_ns() const;

 private:
  struct Knot {
    std::int64_t tick;
    std::int64_t ns;
  };

  std::int64_t to_ns_elsewhere(std::int64_t tick);

  base::TickSource source_;
  std::vector<Knot> knots_;
  Piece piece_;  ///< the one used last
  double read_cost_ticks_ = 0;
};

}  // namespace kernlap::collect
