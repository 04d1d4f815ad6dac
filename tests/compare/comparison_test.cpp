// The statistics of a comparison, and how often its verdicts are right.
#include "compare/comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

namespace kernlap::compare {
namespace {

TEST(Statistics, MatchPrintedTables) {
  EXPECT_NEAR(t_bound(0.05, 1), 12.706, 0.01);
  EXPECT_NEAR(t_bound(0.05, 9), 2.262, 0.002);
  EXPECT_NEAR(t_bound(0.001, 30), 3.646, 0.003);
  std::vector<double> ranks(100);
  std::iota(ranks.begin(), ranks.end(), 1);
  EXPECT_EQ(median_interval(ranks)->low, 40);
  EXPECT_EQ(median_interval(ranks)->high, 61);
  EXPECT_FALSE(median_interval({1, 2, 3, 4, 5}));
}

/// Twenty kernels, on a machine that drifts between runs and now and then stalls.
std::vector<RunTimings> noisy_runs(std::mt19937_64& random, double noise,
                                   double first_kernels_factor) {
  std::normal_distribution<double> normal(0, noise);
  std::vector<RunTimings> runs(10);
  for (RunTimings& run : runs) {
    const double drift = normal(random) + (random() % 30 == 0 ? 0.5 : 0);
    for (int kernel = 0; kernel < 20; ++kernel) {
      run.by_name[std::to_string(kernel)] = {
          1000 * std::exp(drift + normal(random)) * (kernel == 0 ? first_kernels_factor : 1),
          0.001};
    }
  }
  return runs;
}

TEST(Comparison, OfAProgramWithItselfIsFalseAtMostFiveTimesInAHundred) {
  std::mt19937_64 random(1);
  int false_verdicts = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const std::vector<RunTimings> base = noisy_runs(random, 0.1, 1);
    const Comparison result =
        compare(base, noisy_runs(random, 0.1, 1), {.is_paired = trial % 2 == 0});
    false_verdicts += result.count(Verdict::slower) + result.count(Verdict::faster) != 0 ? 1 : 0;
  }
  EXPECT_LE(false_verdicts, 5);
}

TEST(Comparison, FindsTenPercentAndBlamesNoOtherKernel) {
  std::mt19937_64 random(2);
  int found = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const std::vector<RunTimings> base = noisy_runs(random, 0.01, 1);
    const Comparison result = compare(base, noisy_runs(random, 0.01, 1.1), {});
    found += result.count(Verdict::slower) == 1 && result.rows[0].name == "0" ? 1 : 0;
  }
  EXPECT_GE(found, 95);
}

TEST(Comparison, HoldsAMeanOnlyAgainstAMean) {
  const Timing steady{.ns = 100, .noise = 0, .median_ns = 100, .mean_ns = 300};
  const Timing mixed{.ns = 300, .noise = 0, .is_mean = true, .median_ns = 100, .mean_ns = 300};
  const Timing only_median{.ns = 100, .noise = 0, .median_ns = 100};
  const Timing only_mean{.ns = 300, .noise = 0, .is_mean = true, .mean_ns = 300};
  const auto change = [](const Timing& base, const Timing& changed) {
    return compare({{.by_name = {{"k", base}}}}, {{.by_name = {{"k", changed}}}}, {})
        .rows.at(0)
        .change;
  };
  EXPECT_EQ(change(steady, mixed), 0);
  EXPECT_EQ(change(only_median, mixed), 0);
  EXPECT_EQ(change(only_median, only_mean), std::nullopt);
}

}  // namespace
}  // namespace kernlap::compare
