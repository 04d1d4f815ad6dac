// The sums of a run, held against plain counts of random events.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "analyze/summary_builder.hpp"
#include "analyze/timeline/interval_union.hpp"

namespace kernlap::analyze {
namespace {

TEST(Distribution, IsExactInSumsAndWithinOnePercentInPercentiles) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<std::int64_t> samples(1 + (2 * (random() % 500)));
    std::array<Distribution, 2> halves;
    for (std::int64_t& sample : samples) {
      halves.at(random() % 2)
          .add(sample = static_cast<std::int64_t>(random() >> (20 + (random() % 44))));
    }
    Distribution& all = halves[0];
    all.merge(halves[1]);
    std::ranges::sort(samples);
    ASSERT_EQ(all.total(), std::accumulate(samples.begin(), samples.end(), std::int64_t{0}));
    ASSERT_EQ(all.min(), samples.front());
    ASSERT_EQ(all.max(), samples.back());
    const auto is_near = [](std::int64_t found, std::int64_t truth) {
      return std::abs(found - truth) <= truth / 100;
    };
    ASSERT_TRUE(is_near(*all.median(), samples[samples.size() / 2]));
    ASSERT_TRUE(is_near(*all.percentile(0.99), samples[((samples.size() * 99) + 99) / 100 - 1]));
  }
}

TEST(Distribution, KeepsASmallSpreadOfLargeTimesAndHasNoFiguresWithoutSamples) {
  Distribution times;
  EXPECT_FALSE(times.total() || times.min() || times.median() || times.mean() ||
               times.percentile(0.99));
  times.add(1'000'000'000'001);
  EXPECT_FALSE(times.stddev());
  times.add(1'000'000'000'002);
  times.add(1'000'000'000'003);
  EXPECT_DOUBLE_EQ(*times.stddev(), 1);
}

TEST(Timeline, CountsOverlapOnceAcrossQueuesAndBatches) {
  std::mt19937_64 random(1);
  model::Catalog catalog;
  catalog.devices.add({.name = "one"});
  TotalsAccumulator accumulator;
  accumulator.allow_second_thread();
  std::vector<bool> covered(4'001'000);
  for (std::int64_t round = 0; round < 40; ++round) {
    model::Batch batch{.sites = {{.device = 1}}};
    for (int index = 0; index < 8000; ++index) {
      const auto start = static_cast<std::int64_t>((round * 95'000) + (random() % 200'000));
      const auto length = static_cast<std::int64_t>(random() % 30);
      batch.commands.push_back(
          {.status = model::Status::timed, .start_ns = start, .end_ns = start + length});
      std::fill_n(covered.begin() + start, length, true);
    }
    accumulator.on_batch(catalog, batch);
  }
  const TraceSummary summary =
      summarize(catalog, accumulator.take_totals(catalog, {}), {.now_ns = 5'000'000});
  EXPECT_EQ(summary.devices[0].busy_ns, std::count(covered.begin(), covered.end(), true));
  EXPECT_TRUE(summary.busy_is_exact);
  EXPECT_EQ(summary.split.wall_ns(), 5'000'000);
}

TEST(IntervalUnion, PutsEachIntervalIntoTheBucketsThatItCrosses) {
  std::mt19937_64 random(2);
  constexpr std::int64_t origin_ns = 77;
  IntervalUnion coverage(origin_ns);
  std::vector<bool> covered(3'000'000);
  for (std::int64_t start = 0; start < 2'900'000;
       start += static_cast<std::int64_t>(random() % 900)) {
    const auto length = static_cast<std::int64_t>(random() % (random() % 300 == 0 ? 40'000 : 500));
    coverage.add(origin_ns + start, origin_ns + start + length);
    std::fill_n(covered.begin() + start, length, true);
  }
  const Usage usage = coverage.usage();
  std::vector<std::int64_t> truth(usage.busy_ns.size());
  for (std::size_t ns = 0; ns < covered.size(); ++ns) {
    if (covered[ns]) {
      ++truth.at(ns / usage.step_ns);
    }
  }
  EXPECT_EQ(usage.busy_ns, truth);
}

TEST(TotalsAccumulator, GivesALargeBatchOfSpansTheFiguresOfItsSpansOneByOne) {
  std::mt19937_64 random(3);
  model::Catalog catalog;
  model::Batch batch{
      .sites = {{.kind = model::Kind::wait, .name = 1}, {.kind = model::Kind::wait, .name = 2}}};
  std::array<Distribution, 2> truth;
  std::uint64_t failed = 0;
  for (std::int64_t index = 0; index < 4000; ++index) {
    const std::uint32_t site = index % 7 == 1 ? 1 : 0;
    const auto ns = static_cast<std::int64_t>(random() % 1500);
    const bool fails = index % 49 == 0;
    batch.spans.push_back({site, fails ? model::Status::failed : model::Status::timed, 2000 * index,
                           (2000 * index) + ns});
    fails ? void(++failed) : truth.at(site).add(ns);
  }
  TotalsAccumulator accumulator;
  accumulator.on_batch(catalog, batch);
  const RunTotals totals = accumulator.take_totals(catalog, {});
  const auto figures = [](const Distribution& it) {
    return std::tuple(it.count, it.total(), it.min(), it.max(), it.median(), it.percentile(0.99));
  };
  for (std::size_t site = 0; site < truth.size(); ++site) {
    EXPECT_EQ(figures(totals.by_key.at(site).duration), figures(truth.at(site)));
    EXPECT_NEAR(*totals.by_key[site].duration.stddev(), *truth.at(site).stddev(), 1e-6);
  }
  EXPECT_EQ(totals.by_key[0].failed, failed);
}

}  // namespace
}  // namespace kernlap::analyze
