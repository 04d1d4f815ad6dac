// The statistics of a comparison, and how often its verdicts are right.
#include "compare/comparison.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "compare/gate.hpp"

namespace kernlap::compare {
namespace {

using testing::HasSubstr;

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

Estimate exactly(double ns) {
  return {.ns = ns, .error = 0.001, .samples = 100};
}

Subject benchmark_with(const Timing& timing) {
  return {.timings = {{Metric::real, timing}}};
}

Runs one_run(const Timing& timing) {
  return {{.by_name = {{"k", benchmark_with(timing)}}}};
}

/// Twenty kernels, on a machine that drifts between runs and now and then stalls.
Runs noisy_runs(std::mt19937_64& random, std::size_t count, double noise,
                double first_kernels_factor) {
  std::normal_distribution<double> normal(0, noise);
  Runs runs(count);
  for (RunTimings& run : runs) {
    const double drift = normal(random) + (random() % 30 == 0 ? 0.5 : 0);
    for (int kernel = 0; kernel < 20; ++kernel) {
      const double factor = kernel == 0 ? first_kernels_factor : 1;
      run.by_name[std::to_string(kernel)] =
          benchmark_with({.median = exactly(1000 * std::exp(drift + normal(random)) * factor)});
    }
  }
  return runs;
}

bool claims_a_change(const Comparison& comparison) {
  return comparison.count(Verdict::slower) + comparison.count(Verdict::faster) != 0;
}

TEST(Comparison, OfAProgramWithItselfIsFalseAtMostFiveTimesInAHundred) {
  std::mt19937_64 random(1);
  for (const std::size_t runs : {2, 3, 10}) {
    int false_verdicts = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const Runs base = noisy_runs(random, runs, 0.1, 1);
      const Runs again = noisy_runs(random, runs, 0.1, 1);
      false_verdicts +=
          claims_a_change(compare(base, again, {.is_paired = trial % 2 == 0})) ? 1 : 0;
    }
    EXPECT_LE(false_verdicts, 5) << runs << " runs";
  }
}

TEST(Comparison, FindsTenPercentAndBlamesNoOtherKernel) {
  std::mt19937_64 random(2);
  int found = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Runs base = noisy_runs(random, 10, 0.01, 1);
    const Comparison result = compare(base, noisy_runs(random, 10, 0.01, 1.1), {});
    found += result.count(Verdict::slower) == 1 && result.rows[0].name == "0" ? 1 : 0;
  }
  EXPECT_GE(found, 95);
}

/// A file of twenty repetitions with 4% of noise.
RunTimings repetitions_around(std::mt19937_64& random, double ns) {
  std::normal_distribution<double> normal(ns, 0.04 * ns);
  std::vector<double> repetitions(20);
  std::ranges::generate(repetitions, [&] { return normal(random); });
  return one_run({.median = median_of_samples(repetitions)}).front();
}

TEST(Comparison, OfRepetitionsFindsTenPercentWithOneFileOrTwoOnEachSide) {
  std::mt19937_64 random(3);
  for (const std::size_t files : {1, 2}) {
    const auto side = [&](double ns) {
      Runs runs(files);
      std::ranges::generate(runs, [&] { return repetitions_around(random, ns); });
      return runs;
    };
    std::size_t found = 0;
    int false_verdicts = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const Runs base = side(1000);
      found += compare(base, side(1100), {}).count(Verdict::slower);
      false_verdicts += claims_a_change(compare(base, side(1000), {})) ? 1 : 0;
    }
    EXPECT_GE(found, 95) << files << " files";
    EXPECT_LE(false_verdicts, 5) << files << " files";
  }
}

TEST(Comparison, RarelyCallsAChangeJustBeyondTheThresholdTheSame) {
  std::mt19937_64 random(4);
  std::size_t same = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Runs base{repetitions_around(random, 1000)};
    same += compare(base, {repetitions_around(random, 1051)}, {}).count(Verdict::same);
  }
  EXPECT_LE(same, 5);
}

TEST(Comparison, TheRunsThatItAsksForSettleIt) {
  const auto side = [](std::size_t runs, double ns) {
    Runs all;
    for (std::size_t run = 0; run < runs; ++run) {
      all.push_back(one_run({.median = exactly(ns * (run % 2 == 0 ? 0.93 : 1.07))}).front());
    }
    return all;
  };
  const ComparedRow open = compare(side(4, 100), side(4, 112), {}).rows.at(0);
  ASSERT_EQ(open.verdict, Verdict::inconclusive);
  const std::size_t runs = 4 + open.decider().more_runs.value();
  EXPECT_LE(runs, 8);
  EXPECT_EQ(compare(side(runs, 100), side(runs, 112), {}).rows.at(0).verdict, Verdict::slower);
}

TEST(Comparison, HoldsAMeanOnlyAgainstAMean) {
  const Timing both{.median = exactly(100), .mean = exactly(300)};
  const Timing only_median{.median = exactly(100)};
  const Timing only_mean{.mean = exactly(300)};
  const auto change = [](const Timing& base, const Timing& changed) {
    return compare(one_run(base), one_run(changed), {}).rows.at(0).main().change;
  };
  EXPECT_EQ(change(both, only_mean), 0);
  EXPECT_EQ(change(only_median, both), 0);
  EXPECT_EQ(change(only_median, only_mean), std::nullopt);
}

TEST(Comparison, ALoneRunOnTheHostsCoresMustChangeByMoreThanTheyDrift) {
  const auto verdict = [](double new_ns) {
    return compare(one_run({.median = exactly(100), .drift = host_drift}),
                   one_run({.median = exactly(new_ns), .drift = host_drift}), {})
        .rows.at(0)
        .verdict;
  };
  EXPECT_EQ(verdict(101), Verdict::same);
  EXPECT_EQ(verdict(115), Verdict::inconclusive);
  EXPECT_EQ(verdict(140), Verdict::slower);
}

struct MadeKernel {
  std::string name;
  double launches;
  double ns;
};

/// A part of a longer run, as another profiler records it.
Runs window_of(double steps, const std::vector<MadeKernel>& kernels, double resolution_ns = 0) {
  RunTimings run{.trace = TraceFacts{.steps = steps}};
  for (const MadeKernel& kernel : kernels) {
    const Timing timing{
        .median = exactly(kernel.ns), .mean = exactly(kernel.ns), .resolution_ns = resolution_ns};
    run.by_name[kernel.name] = {.timings = {{Metric::gpu, timing}}, .launches = kernel.launches};
    run.trace->device_ns += kernel.launches * kernel.ns;
    run.trace->launches += kernel.launches;
  }
  return {run};
}

std::map<std::string, Verdict> verdicts_of(const Comparison& comparison) {
  std::map<std::string, Verdict> verdicts;
  for (const ComparedRow& row : comparison.rows) {
    verdicts[row.name] = row.verdict;
  }
  return verdicts;
}

TEST(Windows, WithOtherNumbersOfStepsAreComparedForEachStep) {
  const Comparison result =
      compare(window_of(20, {{"steady", 40, 100}, {"doubled", 20, 100}, {"set_up", 1, 100}}),
              window_of(10, {{"steady", 20, 100}, {"doubled", 20, 100}, {"set_up", 1, 100}}), {});
  EXPECT_EQ(result.basis, Basis::step);
  EXPECT_EQ(verdicts_of(result), (std::map<std::string, Verdict>{{"doubled", Verdict::slower},
                                                                 {"set_up", Verdict::same},
                                                                 {"steady", Verdict::same}}));
  EXPECT_EQ(result.rows.at(0).decider().base_ns, 100);
  EXPECT_EQ(result.rows.at(0).decider().new_ns, 200);
}

TEST(Windows, AStepThatAnEdgeCutsIsNoRegression) {
  const Comparison result =
      compare(window_of(5, {{"k", 50, 100}}), window_of(5, {{"k", 57, 100}}), {});
  EXPECT_EQ(result.rows.at(0).verdict, Verdict::inconclusive);
  EXPECT_THAT(result.rows.at(0).note, HasSubstr("edge of a window"));
}

TEST(Windows, WithoutStepsHaveTotalsOnlyIfMostCountsAgree) {
  const Runs base = window_of(0, {{"a", 10, 100}, {"b", 20, 100}, {"c", 30, 100}});
  const Comparison longer =
      compare(base, window_of(0, {{"a", 30, 100}, {"b", 60, 100}, {"c", 90, 100}}), {});
  EXPECT_EQ(longer.basis, Basis::call);
  EXPECT_EQ(longer.count(Verdict::same), 3);
  const Comparison tripled =
      compare(base, window_of(0, {{"a", 30, 100}, {"b", 20, 100}, {"c", 30, 100}}), {});
  EXPECT_EQ(verdicts_of(tripled).at("a"), Verdict::slower);
}

TEST(Windows, OneStepOfACoarseClockIsNoChange) {
  const auto row = [](double base_ns, double new_ns, double resolution_ns) {
    return compare(window_of(1, {{"k", 50, base_ns}}, resolution_ns),
                   window_of(1, {{"k", 50, new_ns}}, resolution_ns), {})
        .rows.at(0);
  };
  EXPECT_EQ(row(2000, 3000, 1000).verdict, Verdict::inconclusive);
  EXPECT_FALSE(row(2000, 3000, 1000).decider().may_be_slower);
  EXPECT_FALSE(row(2000, 3000, 1000).decider().more_runs);
  EXPECT_EQ(row(3000, 2000, 1000).verdict, Verdict::inconclusive);
  EXPECT_EQ(row(2000, 3000, 1).verdict, Verdict::slower);
  EXPECT_EQ(row(2000, 6000, 1000).verdict, Verdict::slower);
}

TEST(Operators, TakeTheTimeOfAVendorsOwnOperatorsAndKernels) {
  Runs base = window_of(1, {{"one_vendors", 100, 1000}});
  base[0].trace->operators = {{"conv", std::nullopt, 100, 0, 0}, {"one_conv", 0, 100, 9e4, 90}};
  Runs changed = window_of(1, {{"anothers", 100, 1900}});
  changed[0].trace->operators = {{"conv", std::nullopt, 100, 0, 0},
                                 {"other_conv", 0, 100, 18e4, 90}};
  const Comparison result = compare(base, changed, {});
  EXPECT_TRUE(result.is_by_operator);
  ASSERT_EQ(result.rows.size(), 2);
  EXPECT_EQ(result.rows[0].name, "conv");
  EXPECT_EQ(result.rows[0].verdict, Verdict::slower);
  EXPECT_EQ(result.rows[0].main().new_ns, 1800);
  EXPECT_EQ(result.rows[1].name, "(outside any operator)");
  EXPECT_EQ(Gate().exit_status(compare(base, changed, {.rows = RowKind::kernel})), 2);
}

TEST(Gate, IdleTimeThatOnlyReplacesAFasterKernelIsNoFault) {
  const auto run = [](double kernels_ns, double idle_ns) {
    Runs runs = window_of(1, {{"k", 1, kernels_ns}});
    runs[0].trace->parts = {{Part::wall, {.mean = exactly(kernels_ns + idle_ns)}},
                            {Part::kernels, {.mean = exactly(kernels_ns)}},
                            {Part::idle, {.mean = exactly(idle_ns)}}};
    return runs;
  };
  const Gate gate = Gate::parse({"wall"});
  EXPECT_EQ(gate.exit_status(compare(run(900, 100), run(500, 500), {})), 0);
  const Comparison starved = compare(run(900, 100), run(900, 500), {});
  EXPECT_EQ(gate.exit_status(starved), 1);
  EXPECT_EQ(Gate().exit_status(starved), 0);
  EXPECT_EQ(starved.main_change, Part::idle);
}

}  // namespace
}  // namespace kernlap::compare
