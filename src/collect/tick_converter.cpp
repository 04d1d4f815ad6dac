#include "collect/tick_converter.hpp"

#include <algorithm>
#include <limits>

namespace kernlap::collect {
namespace {

/// Leaves room to add two times.
constexpr double far_away = 0x1p60;

double ticks_from(Ticks earlier, Ticks later) {
  return static_cast<double>(record::ticks_between(earlier, later));
}

}  // namespace

TickConverter::TickConverter(base::TickSource source) : source_(source) {
  read_cost_ticks_ = std::numeric_limits<double>::max();
  for (int round = 0; round < 4; ++round) {
    constexpr int readings = 64;
    const Ticks first = now();
    Ticks last = first;
    for (int reading = 0; reading < readings; ++reading) {
      last = now();
    }
    read_cost_ticks_ = std::min(read_cost_ticks_,
                                static_cast<double>(record::ticks_between(first, last)) / readings);
  }
  while (knots_.size() < 2) {
    calibrate();
  }
}

void TickConverter::calibrate() {
  Knot best{};
  std::int64_t best_width = std::numeric_limits<std::int64_t>::max();
  // The quickest of several tries is the one that nothing interrupted.
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Ticks before = now();
    const std::int64_t ns = base::monotonic_ns();
    if (const std::int64_t width = record::ticks_between(before, now()); width < best_width) {
      best_width = width;
      const bool is_one_clock = source_ == base::TickSource::monotonic;
      best = {is_one_clock ? Ticks{ns} : record::advanced(before, width / 2), ns};
    }
  }
  if (!knots_.empty() && best.ns <= knots_.back().ns) {
    return;
  }
  if (!knots_.empty() && best.tick <= knots_.back().tick) {  // a suspend has reset the counter
    const auto ticks_per_second = static_cast<std::int64_t>(1e9 / ns_per_tick());
    knots_ = {{record::advanced(best.tick, -ticks_per_second), best.ns - 1'000'000'000}};
    piece_ = {};
  }
  constexpr std::size_t max_knots = 4096;
  if (knots_.size() == max_knots) {  // only very long zones still need the old ones
    std::size_t index = 0;
    std::erase_if(knots_, [&](const Knot&) { return ++index < max_knots / 2 && index % 2 == 0; });
  }
  knots_.push_back(best);
}

std::int64_t TickConverter::to_ns_elsewhere(Ticks tick) {
  const Ticks present = now();
  const bool was_reset = present < knots_.back().tick;
  if (was_reset || (knots_.back().tick < tick && tick <= present)) {
    calibrate();
  }
  const auto after = std::ranges::upper_bound(knots_, tick, {}, &Knot::tick);
  if (after != knots_.begin() && after != knots_.end()) {
    const Knot& before = *(after - 1);
    const std::int64_t ticks = record::ticks_between(before.tick, after->tick);
    piece_ = {before.tick, static_cast<std::uint64_t>(ticks), before.ns,
              static_cast<double>(after->ns - before.ns) / static_cast<double>(ticks)};
    return to_ns(tick);
  }
  const Knot& nearest = after == knots_.begin() ? knots_.front() : knots_.back();
  const double away_ns = ticks_from(nearest.tick, tick) * ns_per_tick();
  return nearest.ns + static_cast<std::int64_t>(std::clamp(away_ns, -far_away, far_away));
}

Ticks TickConverter::to_ticks(std::int64_t ns) const {
  const double away =
      (static_cast<double>(ns) - static_cast<double>(knots_.back().ns)) / ns_per_tick();
  return record::advanced(knots_.back().tick,
                          static_cast<std::int64_t>(std::clamp(away, -far_away, far_away)));
}

double TickConverter::ns_per_tick() const {
  return knots_.size() < 2 ? 1
                           : static_cast<double>(knots_.back().ns - knots_.front().ns) /
                                 ticks_from(knots_.front().tick, knots_.back().tick);
}

double TickConverter::read_cost_ns() const {
  return read_cost_ticks_ * ns_per_tick();
}

}  // namespace kernlap::collect
