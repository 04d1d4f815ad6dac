// Turns the ticks of records into the nanoseconds of a trace.
#pragma once

#include <cstdint>
#include <vector>

#include "record/ticks.hpp"

namespace kernlap::collect {

using record::Ticks;

/// The kernel keeps adjusting the rate of the monotonic clock, so the two clocks are read together
/// now and then, and the ticks in between are interpolated.
class TickConverter {
 public:
  explicit TickConverter(base::TickSource source);

  [[nodiscard]] Ticks now() const { return record::ticks_now(source_); }

  /// Reads both clocks.
  void calibrate();

  /// A tick that has passed always converts to the same time, since the clocks are read anew if it
  /// is later than their last reading. Any other tick gives some time that a trace can hold.
  std::int64_t to_ns(Ticks tick) { return to_ns(tick, piece_); }

  /// The line between two readings.
  struct Piece {
    Ticks first_tick = record::no_ticks;
    std::uint64_t tick_count = 0;
    std::int64_t first_ns = 0;
    double ns_per_tick = 1;
  };
  /// The same for a loop, whose own `recent` piece can stay in registers.
  std::int64_t to_ns(Ticks tick, Piece& recent) {
    const std::int64_t since = record::ticks_between(recent.first_tick, tick);
    if (static_cast<std::uint64_t>(since) < recent.tick_count) [[likely]] {
      return recent.first_ns +
             static_cast<std::int64_t>(static_cast<double>(since) * recent.ns_per_tick);
    }
    const std::int64_t ns = to_ns_elsewhere(tick);
    recent = piece_;
    return ns;
  }

  /// The reverse, to within some nanoseconds for a recent time.
  [[nodiscard]] Ticks to_ticks(std::int64_t ns) const;

  [[nodiscard]] double ns_per_tick() const;
  /// What one reading of the ticks costs, measured.
  [[nodiscard]] double read_cost_ns() const;

 private:
  struct Knot {
    Ticks tick;
    std::int64_t ns;
  };

  [[gnu::noinline]] std::int64_t to_ns_elsewhere(Ticks tick);

  base::TickSource source_;
  std::vector<Knot> knots_;
  Piece piece_;  ///< the one used last
  double read_cost_ticks_ = 0;
};

}  // namespace kernlap::collect
