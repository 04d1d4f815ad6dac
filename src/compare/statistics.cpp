#include "compare/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace kernlap::compare {

double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

std::optional<ConfidenceInterval> median_interval(std::vector<double> samples) {
  // How many samples lie below the true median is binomial. Leave out as many as is safe.
  const auto count = static_cast<double>(samples.size());
  std::size_t outside = 0;
  double log_term = -count * std::numbers::ln2;
  for (double tail = std::exp(log_term); tail <= 0.025; tail += std::exp(log_term)) {
    log_term += std::log((count - static_cast<double>(outside)) / static_cast<double>(outside + 1));
    ++outside;
  }
  if (outside == 0) {
    return std::nullopt;
  }
  std::ranges::sort(samples);
  return ConfidenceInterval{samples[outside - 1], samples[samples.size() - outside]};
}

std::optional<double> relative_noise(std::vector<double> samples) {
  const double median = median_of(samples);
  if (samples.size() < 2 || median <= 0) {
    return std::nullopt;
  }
  for (double& sample : samples) {
    sample = std::abs(sample - median);
  }
  return 1.4826 * median_of(samples) / median;
}

TrimmedMean trimmed_mean(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto cut = static_cast<std::ptrdiff_t>(samples.size() >= 8 ? samples.size() / 5 : 0);
  const auto count = static_cast<double>(samples.size());
  const double kept = count - (2 * static_cast<double>(cut));
  const double value = std::accumulate(samples.begin() + cut, samples.end() - cut, 0.0) / kept;
  std::fill_n(samples.begin(), cut, *(samples.begin() + cut));
  std::fill_n(samples.rbegin(), cut, *(samples.rbegin() + cut));
  const double middle = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) {
    squares += (sample - middle) * (sample - middle);
  }
  return {value, kept > 1 ? squares / (kept * (kept - 1)) : 0, kept - 1};
}

}  // namespace kernlap::compare
