#include "collect/unrecorded_time.hpp"

#include <algorithm>
#include <cmath>

namespace kernlap::collect {
namespace {

/// TickConverter::to_tick extrapolates from the present, so its result is refined here until it
/// converts back to the time that was asked for.
std::int64_t exact_tick(TickConverter& ticks, std::int64_t ns) {
  std::int64_t tick = ticks.to_tick(ns);
  for (int round = 0; round < 3; ++round) {
    tick += std::llround(static_cast<double>(ns - ticks.to_ns(tick)) / ticks.ns_per_tick());
  }
  return tick;
}

}  // namespace

void UnrecordedTime::begin_cause(std::int64_t at_ns) {
  ++causes_;
  since_ns_ = std::max(recorded_from_ns_, std::min(at_ns, since_ns_.value_or(at_ns)));
}

void UnrecordedTime::end_cause(std::int64_t at_ns) {
  if (--causes_ > 0 || !since_ns_) {
    return;
  }
  if (at_ns > *since_ns_) {
    assembler_.ticks.calibrate();
    assembler_.add_span(assembler_.sites.intern({.kind = model::Kind::unrecorded}),
                        model::Status::timed, exact_tick(assembler_.ticks, *since_ns_),
                        exact_tick(assembler_.ticks, at_ns));
    recorded_from_ns_ = at_ns;
  }
  since_ns_.reset();
}

}  // namespace kernlap::collect
