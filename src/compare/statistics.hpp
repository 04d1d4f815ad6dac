// The statistics of benchmarks and comparisons. docs/comparing.md explains these methods to users.
#pragma once

#include <optional>
#include <vector>

namespace kernlap::compare {

struct ConfidenceInterval {
  double low = 0;
  double high = 0;
};

/// `samples` is not empty, here and below.
double median_of(std::vector<double> samples);
/// Holds the true median at least 95 times in 100, whatever the distribution. It takes 6 samples.
std::optional<ConfidenceInterval> median_interval(std::vector<double> samples);
/// The median absolute deviation as a share of the median, scaled to match a standard deviation.
std::optional<double> relative_noise(std::vector<double> samples);

/// The value that Student's t exceeds, on either side, with this probability.
double t_bound(double probability, double degrees_of_freedom);

/// A mean that outliers do not move: a fifth of the samples at each end is left out (Yuen's
/// method).
struct TrimmedMean {
  double value = 0;
  double variance = 0;  ///< of the value
  double degrees_of_freedom = 0;
};
TrimmedMean trimmed_mean(std::vector<double> samples);

}  // namespace kernlap::compare
