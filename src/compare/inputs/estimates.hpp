// Turns what a file holds (samples, a histogram, or a mean with its spread) into a figure with its
// standard error.
#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace kernlap::compare {

/// Stands for so many degrees of freedom that their number no longer matters.
inline constexpr double many_degrees = 1000;

/// One figure of one run, such as a kernel's median.
struct Estimate {
  double ns = 0;
  /// The standard error within the run, as a share of the figure. None if the file tells no spread.
  std::optional<double> error;
  double samples = 1;
  double degrees_of_freedom = many_degrees;
  /// A steadier figure for the same thing, on which the test is made in place of `ns`. The error is
  /// then this one's. A trimmed mean needs a quarter fewer repetitions than a median does.
  std::optional<double> centre_ns;
};

/// Some consecutive samples. Neighbours share their luck, so the spread between slices tells more
/// of a figure's error than that between samples.
struct Slice {
  double count = 0;
  double total_ns = 0;
};

/// `samples_ns` is not empty, and is in the order of their taking.
Estimate median_of_samples(const std::vector<double>& samples_ns);
Estimate mean_of_samples(const std::vector<double>& samples_ns);

/// `slices` is not empty.
Estimate mean_of_slices(const std::vector<Slice>& slices);

/// `spread` is the standard deviation of one sample, as a share of the mean. Where the count is
/// unknown, the mean is taken to be as uncertain as one sample.
Estimate mean_with_spread(double mean_ns, std::optional<double> spread,
                          std::optional<double> count);

/// Gives the sample that a share of all samples does not exceed.
using Quantiles = std::function<double(double share)>;
/// Its error comes from the order statistics around it, whatever the distribution.
Estimate quantile_of(const Quantiles& quantiles, double share, double count);

}  // namespace kernlap::compare
