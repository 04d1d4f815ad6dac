#include "kernlap/scoped_timer.hpp"

#include <cstdio>
#include <ostream>

#include "base/clock.hpp"
#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "library/misuse.hpp"
#include "library/replaceable.hpp"
#include "library/tracing.hpp"

namespace kernlap {
namespace {

library::Replaceable<TimerSink>& timer_sink() {
  static auto& sink = *new library::Replaceable<TimerSink>;
  return sink;
}

std::string timer_line(const std::string& label, Duration time) {
  return base::printable(label) + ": " + base::format_time(std::int64_t{time.count()});
}

}  // namespace

TimerSink set_timer_sink(TimerSink sink) {
  return timer_sink().exchange(std::move(sink));
}

ScopedTimer::ScopedTimer(std::string label) : label_(std::move(label)) {
  start();
}

ScopedTimer::ScopedTimer(std::string label, DeferStart /*unused*/) : label_(std::move(label)) {}

ScopedTimer::ScopedTimer(ScopedTimer&& other) noexcept {
  *this = std::move(other);
}

ScopedTimer& ScopedTimer::operator=(ScopedTimer&& other) noexcept {
  if (this != &other) {
    report();
    label_ = std::move(other.label_);
    start_ns_ = std::exchange(other.start_ns_, std::nullopt);
    stop_ns_ = other.stop_ns_;
    start_tick_ = other.start_tick_;
    is_quiet_ = other.is_quiet_;
  }
  return *this;
}

ScopedTimer::~ScopedTimer() {
  report();
}

void ScopedTimer::start() {
  stop_ns_.reset();
  // The public header does not know the type of ticks.
  start_tick_ = static_cast<std::int64_t>(library::trace_tick());
  start_ns_ = base::monotonic_ns();
}

void ScopedTimer::stop() {
  const Duration time = elapsed();
  if (!stop_ns_) {
    stop_ns_ = *start_ns_ + time.count();
    library::trace_interval(label_, record::Ticks{start_tick_}, library::trace_tick());
  }
}

Duration ScopedTimer::elapsed() const {
  library::require_timer_start(start_ns_.has_value(), label_);
  return Duration((stop_ns_ ? *stop_ns_ : base::monotonic_ns()) - *start_ns_);
}

void ScopedTimer::report() noexcept {
  if (!start_ns_) {
    return;
  }
  try {
    stop();
    if (is_quiet_) {
      return;
    }
    if (const auto sink = timer_sink().get()) {
      (*sink)(label_, elapsed());
    } else {
      std::fputs((timer_line(label_, elapsed()) + '\n').c_str(), stderr);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell
  }
}

std::ostream& operator<<(std::ostream& stream, const ScopedTimer& timer) {
  return stream << (timer.start_ns_ ? timer_line(timer.label_, timer.elapsed())
                                    : base::printable(timer.label_) + ": not started");
}

}  // namespace kernlap
