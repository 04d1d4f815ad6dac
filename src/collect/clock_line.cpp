#include "collect/clock_line.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kernlap::collect {

void ClockLine::end_stretch() {
  if (open_.lower.known && open_.upper.known) {
    stretches_.push_back(open_);
  }
  open_ = {};
}

ClockLine::Band ClockLine::band(double slope, std::size_t first) const {
  Band band{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max()};
  for (std::size_t index = first; index < stretches_.size(); ++index) {
    const auto& [lower, upper] = stretches_[index];
    band.low = std::max(band.low, lower.point.offset - (slope * lower.point.time));
    band.high = std::min(band.high, upper.point.offset - (slope * upper.point.time));
  }
  return band;
}

double ClockLine::best_slope() const {
  // The band's width is concave in the slope.
  double low = -max_slope;
  double high = max_slope;
  for (int step = 0; step < 48; ++step) {
    const double third = (high - low) / 3;
    if (band(low + third, 0).width() < band(high - third, 0).width()) {
      low += third;
    } else {
      high -= third;
    }
  }
  // A short run fits many slopes. It then gives no ground to believe in another than before.
  const double widest = band(low, 0).width();
  return widest > 0 && band(slope_, 0).width() >= widest / 2 ? slope_ : low;
}

double ClockLine::steepest_slope(double limit) const {
  double passing = slope_;
  for (int step = 0; step < 32; ++step) {
    const double middle = (passing + limit) / 2;
    if (band(middle, 0).width() >= 0) {
      passing = middle;
    } else {
      limit = middle;
    }
  }
  return limit;
}

double ClockLine::uncertainty() const {
  const Band recent = band(slope_, fitted_);
  const double by_recent_bounds =
      std::max(std::abs(recent.high - offset_), std::abs(offset_ - recent.low));
  if (band(slope_, 0).width() < 0) {
    return by_recent_bounds;  // no line passes, so the others cannot be compared with this one
  }
  // Every line that passes between all bounds may be the true one. Two lines are furthest apart at
  // one end of the recent time.
  const double least_slope = steepest_slope(-max_slope);
  const double most_slope = steepest_slope(max_slope);
  double by_all_bounds = 0;
  for (const double time : {recent_first_time_, recent_last_time_}) {
    Band possible{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max()};
    for (const auto& [lower, upper] : stretches_) {
      const double since_lower = time - lower.point.time;
      const double since_upper = time - upper.point.time;
      const double least_rise = std::min(least_slope * since_lower, most_slope * since_lower);
      const double most_rise = std::max(least_slope * since_upper, most_slope * since_upper);
      possible.low = std::max(possible.low, lower.point.offset + least_rise);
      possible.high = std::min(possible.high, upper.point.offset + most_rise);
    }
    by_all_bounds =
        std::max({by_all_bounds, possible.high - offset_at(time), offset_at(time) - possible.low});
  }
  if (fitted_ == 0) {
    return by_all_bounds;
  }
  // Old bounds say less than that about the present, since NTP keeps changing the host's rate.
  constexpr double rate_change = 20e-6;
  const double age = std::abs(recent_last_time_ - stretches_[fitted_ - 1].lower.point.time);
  return std::clamp(by_recent_bounds, by_all_bounds, by_all_bounds + (rate_change * age));
}

double ClockLine::fit() {
  end_stretch();
  if (fitted_ == stretches_.size()) {
    return 0;
  }
  slope_ = best_slope();
  while (fitted_ > 0 && band(slope_, 0).width() < 0) {
    const std::size_t dropped = (fitted_ + 1) / 2;
    stretches_.erase(stretches_.begin(), stretches_.begin() + static_cast<std::ptrdiff_t>(dropped));
    fitted_ -= dropped;
    slope_ = best_slope();
  }
  const Band all = band(slope_, 0);
  offset_ = (all.low + all.high) / 2;
  const double recent_uncertainty = uncertainty();
  thin_out();
  fitted_ = stretches_.size();
  recent_first_time_ = std::numeric_limits<double>::max();
  recent_last_time_ = std::numeric_limits<double>::lowest();
  return recent_uncertainty;
}

void ClockLine::thin_out() {
  constexpr std::size_t enough = 64;
  while (stretches_.size() > enough) {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < stretches_.size(); index += 2) {
      Stretch merged = stretches_[index];
      if (index + 1 < stretches_.size()) {
        tighten(merged.lower, stretches_[index + 1].lower.point, 1);
        tighten(merged.upper, stretches_[index + 1].upper.point, -1);
      }
      stretches_[kept++] = merged;
    }
    stretches_.resize(kept);
  }
}

}  // namespace kernlap::collect
