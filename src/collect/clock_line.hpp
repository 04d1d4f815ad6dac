// Fits a line, of a device's clock against the host's, between lower and upper bounds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

namespace kernlap::collect {

/// A straight line, offset over time, that passes above some points and below others. Memory and
/// time are bounded: only the tightest point of each stretch is kept, and old stretches merge.
class ClockLine {
 public:
  /// No real clock drifts faster.
  static constexpr double max_slope = 1e-3;

  void add_lower_bound(double time, double offset) {
    recent_first_time_ = std::min(recent_first_time_, time);
    tighten(open_.lower, {time, offset}, 1);
  }
  void add_upper_bound(double time, double offset) {
    recent_last_time_ = std::max(recent_last_time_, time);
    tighten(open_.upper, {time, offset}, -1);
  }
  /// Starts another stretch.
  void end_stretch();

  /// Moves the line between all bounds. Where none passes, the oldest bounds give way. Returns how
  /// far the line may be from the truth among the points added since the last fit.
  double fit();

  [[nodiscard]] double offset_at(double time) const { return offset_ + (slope_ * time); }
  [[nodiscard]] double slope() const { return slope_; }

 private:
  struct Point {
    double time = 0;
    double offset = 0;
  };
  struct Bound {
    Point point;
    bool known = false;
  };
  struct Stretch {
    Bound lower;
    Bound upper;
  };
  struct Band {
    double low;
    double high;
    [[nodiscard]] double width() const { return high - low; }
  };

  void tighten(Bound& bound, Point point, double sign) const {
    const double gain =
        point.offset - bound.point.offset - (slope_ * (point.time - bound.point.time));
    if (!bound.known || sign * gain > 0) {
      bound = {point, true};
    }
  }
  /// The offsets at time 0 that suit every stretch from `first` on.
  [[nodiscard]] Band band(double slope, std::size_t first) const;
  [[nodiscard]] double best_slope() const;
  /// The slope nearest to `limit` with which a line still passes between all bounds.
  [[nodiscard]] double steepest_slope(double limit) const;
  [[nodiscard]] double uncertainty() const;
  void thin_out();

  std::vector<Stretch> stretches_;
  std::size_t fitted_ = 0;  ///< how many of them the last fit saw
  Stretch open_;
  // The times of the points that were added since the last fit.
  double recent_first_time_ = std::numeric_limits<double>::max();
  double recent_last_time_ = std::numeric_limits<double>::lowest();
  double offset_ = 0;
  double slope_ = 0;
};

}  // namespace kernlap::collect
