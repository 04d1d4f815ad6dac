// Brings a device's timer into the trace even if the program never reads it.
//
// The time is known only once the device has reached the timer's stop, and Timer::stop must not
// wait for that. So a timer that stops during a recording is kept in a list, and the program's own
// threads look at the list: when another timer stops, when this one is read or destroyed, when a
// Recorder is asked for its results, and at exit. No thread is started for it.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kernlap/marker.hpp"
#include "record/ticks.hpp"

namespace kernlap::library {

struct UnreadTimer {
  std::string label;
  std::shared_ptr<const detail::Event> start_event;
  std::shared_ptr<const detail::Event> stop_event;
  record::Ticks stop_tick = record::no_ticks;  ///< the time of its sample in the trace
};

/// How long the end of a recording waits for unread timers. A stop that follows finished work still
/// needs some microseconds to pass through its queue.
inline constexpr std::chrono::milliseconds unread_timer_grace{100};

/// Adds a timer to the list, and traces older ones whose work has ended. Does not block.
void keep_unread_timer(UnreadTimer timer);

/// Traces the timer that `stop` has stopped, if it is in the list and its work has ended. Does not
/// block.
void trace_timer_if_ended(const detail::Event& stop) noexcept;

/// Of the timers that were stopped from `first_tick` on, traces those whose work ends within
/// `time_limit`. Returns the labels of the others, which stay in the list.
std::vector<std::string> trace_unread_timers(record::Ticks first_tick,
                                             std::chrono::nanoseconds time_limit);

/// The warning for a timer that a recording has to end without.
inline constexpr const char* timer_missing_code = "timer_missing";
std::string unfinished_timer_message(const std::string& label);

}  // namespace kernlap::library
