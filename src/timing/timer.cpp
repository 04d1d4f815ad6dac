#include "kernlap/timer.hpp"

#include "kernlap/error.hpp"
#include "timing/misuse.hpp"

namespace kernlap {

Timer::Timer(std::function<Marker()> mark, std::string label)
    : mark_(std::move(mark)), label_(std::move(label)) {}

Timer::Timer(Timer&& other) noexcept = default;
Timer& Timer::operator=(Timer&& other) noexcept = default;
Timer::~Timer() = default;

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
  timing::require_timer_start(bool(start_), label_);
  if (!stop_) {
    stop_ = place();
  }
}

Duration Timer::elapsed() const {
  timing::require_timer_start(bool(start_), label_);
  if (!stop_) {
    return place().measure_from(start_, "");
  }
  if (!elapsed_) {
    elapsed_ = stop_.measure_from(start_, label_);
  }
  return *elapsed_;
}

}  // namespace kernlap
