// The time in which programs record. Reading the processor's cycle counter costs a fraction of what
// asking the system costs, so records hold its ticks, and the collector turns them into
// nanoseconds.
#pragma once

#include <cstdint>
#include <limits>

#include "base/clock.hpp"

namespace kernlap::record {

/// A reading of the recording's base::TickSource. Readings can be compared, but they do not mix
/// with nanoseconds or other numbers: only collect::TickConverter knows how long a tick is.
enum class Ticks : std::int64_t {};

/// Stands for a moment that was not read. It comes before every reading.
inline constexpr Ticks no_ticks{0};
inline constexpr Ticks earliest_ticks{std::numeric_limits<std::int64_t>::min()};
inline constexpr Ticks latest_ticks{std::numeric_limits<std::int64_t>::max()};

inline Ticks ticks_now(base::TickSource source) {
  return Ticks{base::read_ticks(source)};
}

// A program may overwrite its ring with anything, so these two wrap where they would overflow.

/// How many ticks `later` comes after `earlier`.
constexpr std::int64_t ticks_between(Ticks earlier, Ticks later) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(later) -
                                   static_cast<std::uint64_t>(earlier));
}

/// The moment `count` ticks after `moment`.
constexpr Ticks advanced(Ticks moment, std::int64_t count) {
  return static_cast<Ticks>(static_cast<std::uint64_t>(moment) + static_cast<std::uint64_t>(count));
}

}  // namespace kernlap::record
