// Several runs as one summary, and more rows than a limit allows.
#include <gmock/gmock.h>

#include "made_run.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;
using testing::ElementsAre;

TEST(Imbalance, OfEqualRanksIsOneThoughEachHasItsOwnDeviceAndQueue) {
  std::vector<MadeRun> ranks;
  for (int rank = 0; rank < 8; ++rank) {
    ranks.emplace_back(10 * ms, rank, std::to_string(rank)).kernel("k", 0, 10 * ms);
  }
  for (const Grouping grouping : {Grouping::none, Grouping::queue, Grouping::process}) {
    const TraceSummary summary = summary_of(ranks, {}, grouping);
    ASSERT_EQ(summary.kernels.size(), 8);
    for (const Row& row : summary.kernels) {
      const Imbalance& imbalance = row.imbalance;
      EXPECT_EQ(std::tuple(imbalance.least_ns, imbalance.most_ns, imbalance.total_ns),
                std::tuple(10 * ms, 10 * ms, 80 * ms));
    }
  }
}

TEST(DeviceUse, IsTheMeanOverAllTracesThatUsedTheDevice) {
  std::vector<MadeRun> ranks{MadeRun(100 * ms, 0), MadeRun(100 * ms, 1), MadeRun(100 * ms, 2)};
  ranks[0].kernel("k", 0, 10 * ms);
  ranks[1].kernel("k", 70 * ms, 100 * ms);
  const DeviceRow device = summary_of(ranks).devices.at(0);
  EXPECT_EQ(device.busy_ns, 20 * ms);
  const Usage& usage = device.usage;
  const auto share_at = [&](std::int64_t ns) {
    return static_cast<double>(usage.busy_ns.at(ns / usage.step_ns)) /
           static_cast<double>(usage.step_ns);
  };
  EXPECT_THAT((std::vector{share_at(5 * ms), share_at(40 * ms), share_at(85 * ms)}),
              ElementsAre(0.5, 0, 0.5));
}

TEST(Trend, HoldsEveryTraceAndASlowdownInTheSecondIsFound) {
  std::vector<MadeRun> ranks{MadeRun(820 * ms, 0), MadeRun(820 * ms, 1)};
  std::int64_t slowing_ns = 0;
  for (std::int64_t launch = 0; launch < 40; ++launch) {
    ranks[0].kernel("k", launch * 20 * ms, (launch + 1) * 20 * ms);
    ranks[1].kernel("k", slowing_ns, slowing_ns + ((launch + 1) * ms));
    slowing_ns += (launch + 1) * ms;
  }
  const TraceSummary summary = summary_of(ranks);
  std::int64_t trend_ns = 0;
  for (const TrendSlice& slice : summary.kernels.at(0).totals.trend) {
    trend_ns += slice.total_ns;
  }
  EXPECT_EQ(trend_ns, (800 + 820) * ms);
  ASSERT_THAT(codes_of(summary.findings), ElementsAre("slowing_kernel"));
  EXPECT_EQ(summary.findings[0].gain_ns, (820 - 40) * ms / 2);
}

TEST(Counter, EndsWithItsLatestSampleWhateverTheOrderOfArrival) {
  std::vector<MadeRun> ranks{MadeRun(10 * ms, 0), MadeRun(10 * ms, 1)};
  ranks[0].span({Kind::counter, "level"}, 9 * ms, 9 * ms, 90);
  ranks[0].span({Kind::counter, "level"}, 2 * ms, 2 * ms, 20);
  ranks[1].span({Kind::counter, "level"}, 5 * ms, 5 * ms, 50);
  EXPECT_EQ(summary_of(ranks).counters.at(0).totals.last_value, 90);
  ranks[0].summary_only = ranks[1].summary_only = TotalsBudget();
  EXPECT_EQ(summary_of(ranks).counters.at(0).totals.last_value, 90);
}

TEST(Copies, OfOneRecordingCountOnceAndTheLongestStandsForThem) {
  MadeRun early(10 * ms);
  early.kernel("k", 0, ms);
  MadeRun whole = early;
  whole.kernel("a kernel that came later", ms, 2 * ms);
  const TraceSummary summary = summary_of({early, whole, whole});
  EXPECT_EQ(summary.launches.timed, 2);
  EXPECT_THAT(codes_of(summary.warnings), ElementsAre("duplicate_trace", "duplicate_trace"));
}

TEST(SummaryOnly, MergesTheShortestRowsPastItsBudgetAndKeepsTheTotals) {
  MadeRun run(100 * ms);
  for (std::int64_t index = 1; index <= 10; ++index) {
    run.kernel("k" + std::to_string(index), index * ms, (index * ms) + (index * us));
  }
  run.summary_only = TotalsBudget{.rows = 7};
  const TraceSummary summary = summary_of({run});
  EXPECT_EQ(summary.launches.timed, 10);
  ASSERT_EQ(summary.kernels.size(), 8);
  const auto rest = std::ranges::find(summary.kernels, "(other names)", &Row::name);
  ASSERT_NE(rest, summary.kernels.end());
  EXPECT_EQ(rest->totals.duration.total_ns, (1 + 2 + 3) * us);
  EXPECT_THAT(codes_of(summary.warnings), ElementsAre("rows_merged"));

  run.summary_only = TotalsBudget{.bytes = 0};
  EXPECT_EQ(summary_of({run}).kernels.at(0).totals.duration.total_ns, 55 * us);
}

TEST(Rows, OfOneNameMergeThoughTheirIdsDifferAndAnAbsentRunCountsAsZero) {
  std::vector<MadeRun> ranks{MadeRun(100 * ms, 0), MadeRun(100 * ms, 1)};
  ranks[0].kernel("everywhere", 0, 10 * ms);
  ranks[1].kernel("only here", 0, 5 * ms);
  ranks[1].kernel("everywhere", 5 * ms, 35 * ms);
  const TraceSummary summary = summary_of(ranks);
  const auto figures = [](const Row& row) {
    return std::tuple(row.name, row.runs, row.totals.duration.total_ns, row.imbalance.least_ns,
                      row.imbalance.slowest_run);
  };
  ASSERT_EQ(summary.kernels.size(), 2);
  EXPECT_EQ(figures(summary.kernels[0]), std::tuple("everywhere", 2, 40 * ms, 10 * ms, 1));
  EXPECT_EQ(figures(summary.kernels[1]), std::tuple("only here", 1, 5 * ms, 0, 1));
  EXPECT_EQ(summary.split.kernels_ns, 45 * ms / 2);
}

TEST(Rows, AreLabelledWithTheirProcessWhenGroupedByIt) {
  MadeRun run(10 * ms, 3);
  run.kernel("k", 0, ms);
  EXPECT_EQ(summary_of({run}, {}, Grouping::process).kernels.at(0).group, "made rank 3 pid 100");
}

TEST(Rows, OfWaitsAreNotSplitByTheirQueues) {
  MadeRun run(10 * ms);
  run.span({Kind::wait, "finish"}, 0, ms);
  run.span({.kind = Kind::wait, .name = "finish", .waits_for_queue = true}, ms, 2 * ms);
  EXPECT_EQ(summary_of({run}, {}, Grouping::queue).waits.size(), 1);
}

TEST(Zones, OfOnePathMergeAndTheLongestComesFirst) {
  std::vector<MadeRun> ranks{MadeRun(100 * ms, 0), MadeRun(100 * ms, 1)};
  ranks[0].zone("load", 0, 30 * ms);
  ranks[0].zone("step", 30 * ms, 50 * ms);
  ranks[1].zone("step", 0, 20 * ms);
  const std::vector<ZoneRow> zones = summary_of(ranks).zones;
  ASSERT_EQ(zones.size(), 2);
  EXPECT_EQ(zones[0].name, "step");
  EXPECT_EQ(zones[0].self_ns, 40 * ms);
}

TEST(Bandwidth, IsHiddenByTheFlagOfAMappingAndNotByAName) {
  MadeRun run(10 * ms);
  run.command({.kind = Kind::transfer, .name = "copy bitmap", .bytes = 2000}, {}, {0, 2 * ms});
  run.command(
      {.kind = Kind::transfer, .name = "lend", .flags = model::Site::mapping, .bytes = 2000}, {},
      {2 * ms, 3 * ms});
  const std::vector<Row> transfers = summary_of({run}).transfers;
  EXPECT_EQ(transfers.at(0).bytes_per_second(), 1e6);
  EXPECT_EQ(transfers.at(1).bytes_per_second(), std::nullopt);
}

}  // namespace
}  // namespace kernlap::analyze
