// Checks that times keep the promises of event.hpp, for the code that takes them from outside.
#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace kernlap::model {

/// Whether the time is present and within range.
constexpr bool is_time(std::int64_t time_ns) {
  return time_ns >= -time_limit_ns && time_ns <= time_limit_ns;
}

constexpr bool is_time_or_missing(std::int64_t time_ns) {
  return is_time(time_ns) || time_ns == missing;
}

constexpr bool is_interval(std::int64_t begin_ns, std::int64_t end_ns) {
  return is_time(begin_ns) && is_time(end_ns) && begin_ns <= end_ns;
}

constexpr bool is_sound(const Command& command) {
  // Nearly always it is timed, and every time is there and not negative: one test covers them all.
  const auto bits =
      static_cast<std::uint64_t>(command.call_begin_ns | command.call_end_ns | command.queued_ns |
                                 command.submit_ns | command.start_ns | command.end_ns);
  if (bits <= time_limit_ns && command.status == Status::timed) [[likely]] {
    return command.start_ns <= command.end_ns && command.call_begin_ns <= command.call_end_ns;
  }
  const bool run_is_sound = command.status == Status::timed
                                ? is_interval(command.start_ns, command.end_ns)
                                : command.start_ns == missing && command.end_ns == missing;
  const bool call_is_sound = is_interval(command.call_begin_ns, command.call_end_ns) ||
                             (command.call_begin_ns == missing && command.call_end_ns == missing);
  return run_is_sound && call_is_sound && is_time_or_missing(command.queued_ns) &&
         is_time_or_missing(command.submit_ns);
}

constexpr bool is_sound(const Span& span) {
  if (span.status == Status::unfinished) {
    return is_time(span.begin_ns) && span.end_ns == missing;
  }
  return is_interval(span.begin_ns, span.end_ns);
}

}  // namespace kernlap::model
