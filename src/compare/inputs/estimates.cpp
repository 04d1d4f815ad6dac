#include "compare/inputs/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "compare/statistics.hpp"

namespace kernlap::compare {
namespace {

/// Up to 32 samples stand alone, as repetitions do. More are cut into 16 batches.
std::vector<std::span<const double>> batches_of(std::span<const double> samples) {
  const std::size_t count = samples.size() <= 32 ? samples.size() : 16;
  std::vector<std::span<const double>> batches;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t begin = index * samples.size() / count;
    const std::size_t end = (index + 1) * samples.size() / count;
    batches.push_back(samples.subspan(begin, end - begin));
  }
  return batches;
}

}  // namespace

Estimate median_of_samples(const std::vector<double>& samples_ns) {
  Estimate median{.ns = median_of(samples_ns), .samples = static_cast<double>(samples_ns.size())};
  std::vector<double> logs;
  for (const std::span<const double> batch : batches_of(samples_ns)) {
    if (const double ns = median_of({batch.begin(), batch.end()}); ns > 0) {
      logs.push_back(std::log(ns));
    }
  }
  if (logs.size() >= 2) {
    const TrimmedMean centre = trimmed_mean(logs);
    median.centre_ns = std::exp(centre.value);
    median.error = std::sqrt(centre.variance);
    median.degrees_of_freedom = centre.degrees_of_freedom;
  }
  return median;
}

Estimate mean_of_samples(const std::vector<double>& samples_ns) {
  std::vector<Slice> slices;
  for (const std::span<const double> batch : batches_of(samples_ns)) {
    slices.push_back({.count = static_cast<double>(batch.size()),
                      .total_ns = std::accumulate(batch.begin(), batch.end(), 0.0)});
  }
  return mean_of_slices(slices);
}

Estimate mean_of_slices(const std::vector<Slice>& slices) {
  Slice all;
  for (const Slice& slice : slices) {
    all.count += slice.count;
    all.total_ns += slice.total_ns;
  }
  Estimate mean{.ns = all.total_ns / all.count, .samples = all.count};
  if (slices.size() < 2 || all.total_ns <= 0) {
    return mean;
  }
  double squares = 0;
  for (const Slice& slice : slices) {
    squares += std::pow((slice.total_ns / all.total_ns) - (slice.count / all.count), 2);
  }
  mean.degrees_of_freedom = static_cast<double>(slices.size() - 1);
  mean.error = std::sqrt(squares * static_cast<double>(slices.size()) / mean.degrees_of_freedom);
  return mean;
}

Estimate mean_with_spread(double mean_ns, std::optional<double> spread,
                          std::optional<double> count) {
  if (!spread || (count && *count < 2)) {
    return {.ns = mean_ns};
  }
  if (!count) {
    return {.ns = mean_ns, .error = spread};
  }
  return {.ns = mean_ns,
          .error = *spread / std::sqrt(*count),
          .samples = *count,
          .degrees_of_freedom = *count - 1};
}

Estimate quantile_of(const Quantiles& quantiles, double share, double count) {
  Estimate quantile{.ns = quantiles(share), .samples = count};
  if (count < 3 || quantile.ns <= 0) {
    return quantile;
  }
  // How many samples lie below the true quantile is binomial. This is two of its deviations.
  const double reach = 2 * std::sqrt(share * (1 - share) / count);
  const double low_ns = quantiles(std::max(share - reach, 0.0));
  const double high_ns = quantiles(std::min(share + reach, 1.0));
  quantile.error = (high_ns - low_ns) / 4 / quantile.ns;
  quantile.degrees_of_freedom = count - 1;
  return quantile;
}

}  // namespace kernlap::compare
