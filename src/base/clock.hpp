// The system's clocks, and the cycle counter that agents read.
#pragma once

#include <cstdint>

namespace kernlap::base {

/// Nanoseconds on the clock that never steps: CLOCK_MONOTONIC on Linux.
std::int64_t monotonic_ns();
/// Nanoseconds since 1970.
std::int64_t unix_ns();

/// What a tick is. All processes of one recording use the same source.
enum class TickSource : std::uint32_t { monotonic, cycles };

/// The cycle counter where the kernel itself keeps time with it, and so has checked that it is
/// steady and the same on every core. KERNLAP_CLOCK=monotonic turns it down.
TickSource best_tick_source();

inline std::int64_t read_ticks([[maybe_unused]] TickSource source) {
#if defined(__x86_64__)
  if (source == TickSource::cycles) [[likely]] {
    return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
  }
#elif defined(__aarch64__)
  if (source == TickSource::cycles) [[likely]] {
    std::int64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
  }
#endif
  return monotonic_ns();
}

}  // namespace kernlap::base
