#include "library/stage_trace.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/clock.hpp"
#include "record/writer.hpp"

namespace kernlap::library {
namespace {

/// The cycle counter and the monotonic clock, read together.
struct ClockReading {
  record::Ticks tick = record::no_ticks;
  std::int64_t ns = 0;
};

/// The quickest of several tries is the one that nothing interrupted.
ClockReading read_both_clocks() {
  ClockReading best;
  if (!record::connect() || record::runtime->tick_source != base::TickSource::cycles) {
    return best;
  }
  std::int64_t best_width = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const record::Ticks before = record::now();
    const std::int64_t ns = base::monotonic_ns();
    if (const std::int64_t width = record::ticks_between(before, record::now());
        width < best_width) {
      best_width = width;
      best = {record::advanced(before, width / 2), ns};
    }
  }
  return best;
}

const ClockReading clocks_at_load = read_both_clocks();

/// The rate of the ticks is measured over the whole time since the library was loaded.
std::int64_t to_tick_count(Duration time) {
  double ticks_per_ns = 1;
  if (const ClockReading now = read_both_clocks(); now.ns != clocks_at_load.ns) {
    ticks_per_ns = static_cast<double>(record::ticks_between(clocks_at_load.tick, now.tick)) /
                   static_cast<double>(now.ns - clocks_at_load.ns);
  }
  constexpr double most_ticks = 0x1p61;  // leaves room to add a tick
  return std::llround(std::min(static_cast<double>(time.count()) * ticks_per_ns, most_ticks));
}

}  // namespace

void trace_stage(std::string_view name, record::Ticks begin, record::Ticks end) noexcept {
  if (begin != record::no_ticks && end != record::no_ticks) {
    record::write_stage(record::define_label(name), begin, end);
  }
}

void trace_given_stage(std::string_view name, record::Ticks begin, record::Ticks end,
                       Duration time) noexcept {
  if (end == record::no_ticks) {
    return;
  }
  // The thread did not spend this time, so it is no part of the zone around the stage.
  const record::Ticks first = begin != record::no_ticks ? begin : end;
  record::write_range(record::define_label(name), first,
                      record::advanced(first, to_tick_count(time)));
}

}  // namespace kernlap::library
