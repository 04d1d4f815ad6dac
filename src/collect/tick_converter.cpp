#include "collect/tick_converter.hpp"

#include <algorithm>
#include <limits>

namespace kernlap::collect {
namespace {

/// Leaves room to add two times.
constexpr double far_away = 0x1p60;

}  // namespace

TickConverter::TickConverter(base::TickSource source) : source_(source) {
  read_cost_ticks_ = std::numeric_limits<double>::max();
  for (int round = 0; round < 4; ++round) {
    constexpr int readings = 64;
    const std::int64_t first = now();
    std::int64_t last = first;
    for (int reading = 0; reading < readings; ++reading) {
      last = now();
    }
    read_cost_ticks_ = std::min(read_cost_ticks_, static_cast<double>(last - first) / readings);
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
    const std::int64_t before = now();
    const std::int64_t ns = base::monotonic_ns();
    if (const std::int64_t width = now() - before; width < best_width) {
      best_width = width;
      best = {source_ == base::TickSource::monotonic ? ns : before + (width / 2), ns};
    }
  }
  if (!knots_.empty() && best.ns <= knots_.back().ns) {
    return;
  }
  if (!knots_.empty() && best.tick <= knots_.back().tick) {  // a suspend has reset the counter
    const auto ticks_per_second = static_cast<std::int64_t>(1e9 / ns_per_tick());
    knots_ = {{best.tick - ticks_per_second, best.ns - 1'000'000'000}};
    piece_ = {};
  }
  constexpr std::size_t max_knots = 4096;
  if (knots_.size() == max_knots) {  // only very long zones still need the old ones
    std::size_t index = 0;
    std::erase_if(knots_, [&](const Knot&) { return ++index < max_knots / 2 && index % 2 == 0; });
  }
  knots_.push_back(best);
}

std::int64_t TickConverter::to_ns_elsewhere(std::int64_t tick) {
  const auto after = std::ranges::upper_bound(knots_, tick, {}, &Knot::tick);
  if (after != knots_.begin() && after != knots_.end()) {
    const Knot& before = *(after - 1);
    const std::int64_t ticks = after->tick - before.tick;
    piece_ = {static_cast<std::uint64_t>(before.tick), static_cast<std::uint64_t>(ticks), before.ns,
              static_cast<double>(after->ns - before.ns) / static_cast<double>(ticks)};
    return to_ns(tick);
  }
  const Knot& nearest = after == knots_.begin() ? knots_.front() : knots_.back();
  const double away_ns =
      (static_cast<double>(tick) - static_cast<double>(nearest.tick)) * ns_per_tick();
  return nearest.ns + static_cast<std::int64_t>(std::clamp(away_ns, -far_away, far_away));
}

std::int64_t TickConverter::to_tick(std::int64_t ns) const {
  const double away =
      (static_cast<double>(ns) - static_cast<double>(knots_.back().ns)) / ns_per_tick();
  return knots_.back().tick + static_cast<std::int64_t>(std::clamp(away, -far_away, far_away));
}

double TickConverter::ns_per_tick() const {
  return knots_.size() < 2 ? 1
                           : static_cast<double>(knots_.back().ns - knots_.front().ns) /
                                 static_cast<double>(knots_.back().tick - knots_.front().tick);
}

double TickConverter::read_cost_ns() const {
  return read_cost_ticks_ * ns_per_tick();
}

}  // namespace kernlap::collect
