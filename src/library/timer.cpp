#include "kernlap/timer.hpp"

#include "kernlap/error.hpp"
#include "library/event.hpp"
#include "library/misuse.hpp"
#include "library/tracing.hpp"
#include "library/unread_timers.hpp"

namespace kernlap {

Timer::Timer(std::function<Marker()> mark, std::string label)
    : mark_(std::move(mark)), label_(std::move(label)) {}

Timer::Timer(Timer&& other) noexcept = default;
Timer& Timer::operator=(Timer&& other) noexcept = default;

Timer::~Timer() {
  // The program may go on to destroy the device's context, or to end without its exit handlers.
  if (stop_ && !elapsed_ && (*stop_.event_)->unread_timer != 0) {
    library::trace_timer_if_ended(**stop_.event_);
  }
}

Marker Timer::place() const {
  if (!mark_) {
    throw Error("this timer was moved from; assign another to it first");
  }
  return mark_();
}

void Timer::start() {
  start_ = stop_ = {};
  elapsed_.reset();
  start_ = place();
}

void Timer::stop() {
  library::require_timer_start(bool(start_), label_);
  if (stop_) {
    return;
  }
  stop_ = place();
  const record::Ticks tick = library::trace_tick();
  if (tick == record::no_ticks || label_.empty()) {
    return;
  }
  if (stop_.event().is_on_host()) {
    elapsed_ = stop_.measure_from(start_, label_);
  } else if (!stop_.event().is_captured()) {
    library::keep_unread_timer({label_, *start_.event_, *stop_.event_, tick});
  }
}

Duration Timer::elapsed() const {
  library::require_timer_start(bool(start_), label_);
  if (!stop_) {
    return place().measure_from(start_, "");
  }
  if (elapsed_) {
    return *elapsed_;
  }
  // A timer that was stopped during a recording reaches the trace through the list of unread ones.
  if (stop_.event().unread_timer == 0) {
    elapsed_ = stop_.measure_from(start_, label_);
  } else {
    elapsed_ = stop_.measure_from(start_, "");
    library::trace_timer_if_ended(stop_.event());
  }
  return *elapsed_;
}

}  // namespace kernlap
