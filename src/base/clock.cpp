#include "base/clock.hpp"

#include <chrono>

#include "base/file.hpp"
#include "base/process.hpp"

namespace kernlap::base {
namespace {

template <class Clock>
std::int64_t now_ns() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

}  // namespace

std::int64_t monotonic_ns() {
  return now_ns<std::chrono::steady_clock>();
}

std::int64_t unix_ns() {
  return now_ns<std::chrono::system_clock>();
}

TickSource best_tick_source() {
  if (variable("KERNLAP_CLOCK") == "monotonic") {
    return TickSource::monotonic;
  }
  const std::string source =
      read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource");
#if defined(__aarch64__)
  const bool trusted = source == "arch_sys_counter";
#else
  const bool trusted = source == "tsc";
#endif
  return trusted ? TickSource::cycles : TickSource::monotonic;
}

}  // namespace kernlap::base
