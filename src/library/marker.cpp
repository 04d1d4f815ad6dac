#include <fmt/core.h>

#include <bit>
#include <typeinfo>

#include "base/clock.hpp"
#include "kernlap/error.hpp"
#include "kernlap/zone.hpp"
#include "library/event.hpp"
#include "library/tracing.hpp"
#include "record/writer.hpp"

namespace kernlap {
namespace {

class CpuEvent final : public detail::Event {
 public:
  void synchronize() const override {}
  [[nodiscard]] bool ready() const override { return true; }
  [[nodiscard]] std::string place() const override { return "the CPU"; }
  [[nodiscard]] bool is_on_host() const override { return true; }
  [[nodiscard]] Duration since(const Event& start) const override {
    return Duration(ns_ - static_cast<const CpuEvent&>(start).ns_);
  }
  [[nodiscard]] std::optional<Duration> since_if_reached(const Event& start) const override {
    return since(start);
  }

  void record(const Event& start, std::string_view label, Duration /*time*/,
              record::Ticks /*tick*/) const override {
    const record::Ticks start_tick = static_cast<const CpuEvent&>(start).tick_;
    library::trace_interval(label, std::min(start_tick, tick_), std::max(start_tick, tick_));
  }

 private:
  [[nodiscard]] bool shares_clock_with(const Event& /*start*/) const override { return true; }

  record::Ticks tick_ = library::trace_tick();
  std::int64_t ns_ = base::monotonic_ns();
};

}  // namespace

void detail::Event::require_clock_of(const Event& start) const {
  if (typeid(start) != typeid(*this) || !shares_clock_with(start)) {
    throw Error(fmt::format(
        "cannot measure from a marker on {} to one on {}: their clocks cannot be compared; "
        "place both on one device",
        start.place(), place()));
  }
}

void detail::Event::record(const Event& /*start*/, std::string_view label, Duration time,
                           record::Ticks tick) const {
  if (tick == record::no_ticks || !record::is_recording()) {
    return;
  }
  const record::Id name = record::define_label(std::string(label) + " (ns)");
  record::write_counter(name, static_cast<double>(time.count()), tick);
}

static_assert(sizeof(Marker) == sizeof(void*), "this size is part of the library's ABI");

Marker::Marker(std::shared_ptr<const detail::Event> event)
    : event_(new std::shared_ptr(std::move(event))) {}

Marker::Marker(const Marker& other) noexcept {
  if (other.event_ != nullptr) {
    // Without the memory, the copy counts as never placed, and says so when it is used.
    event_ = new (std::nothrow) std::shared_ptr(*other.event_);
  }
}

Marker::~Marker() {
  delete event_;
}

const detail::Event& Marker::event() const {
  if (event_ == nullptr) {
    throw Error("this marker was never placed, or was moved from; get one from mark()");
  }
  return **event_;
}

void Marker::synchronize() const {
  event().synchronize();
}

bool Marker::ready() const {
  return event().ready();
}

Duration Marker::measure_from(const Marker& start) const {
  return measure_from(start, "markers");
}

Duration Marker::measure_from(const Marker& start, std::string_view label) const {
  const detail::Event& first = start.event();
  const detail::Event& last = event();
  last.require_clock_of(first);
  const Duration time = last.since(first);
  if (detail::is_recording() && !label.empty()) {
    last.record(first, label, time, library::trace_tick());
  }
  return time;
}

Marker cpu::mark() {
  return Marker(std::make_shared<CpuEvent>());
}

}  // namespace kernlap
