// The time-ordered stream, and each pass over it. Every figure is worked out by hand.
#include <gmock/gmock.h>

#include <numeric>

#include "analyze/timeline/ordered_stream.hpp"
#include "analyze/timeline/recorded_time.hpp"
#include "made_run.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;
using testing::ElementsAre;

/// The totals of the only key of this kind.
EventTotals totals_of_kind(const MadeRun& run, Kind kind) {
  const RunTotals totals = run.totals();
  const auto found =
      std::ranges::find(totals.by_key, kind, [](const EventTotals& it) { return it.site.kind; });
  return totals.by_key.at(found - totals.by_key.begin());
}

TEST(OrderedStream, SortsWithinItsWindowAndHoldsLittleMoreThanThat) {
  constexpr std::size_t window = 200;
  constexpr std::size_t batch_size = 50;
  std::vector<std::int64_t> sorted(100 * batch_size);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::vector<std::int64_t> arriving = sorted;
  std::mt19937 random(1);
  for (auto part = arriving.begin(); part != arriving.end(); part += 125) {
    std::shuffle(part, part + 125, random);
  }
  OrderedStream stream;
  Arrivals arrivals;
  std::int64_t latest_start_ns = 0;
  std::vector<std::int64_t> released;
  const auto note = [&](const TimelineEvent& event) { released.push_back(event.start_ns); };
  for (std::size_t added = 1; added <= arriving.size(); ++added) {
    arrivals.add({arriving[added - 1], arriving[added - 1], 0, 0, Role::kernel}, latest_start_ns);
    if (added % batch_size == 0) {
      stream.take(arrivals);
      stream.release(window, note);
      ASSERT_LE(added - released.size(), window + (2 * batch_size));
    }
  }
  stream.release(0, note);
  EXPECT_EQ(released, sorted);
}

TEST(RecordedTime, GivesAPauseNoLengthAndMarksTheWorkAfterIt) {
  KeyTimes key;
  RecordedTime time(0, 1000);
  const auto converted = [&](std::int64_t start_ns, std::int64_t end_ns) {
    PassEvent event{{start_ns, end_ns, start_ns, 0, Role::kernel}, {}, key};
    time.convert(event);
    return std::tuple(event.start_ns, event.end_ns, event.follows_unrecorded_time, event.is_late);
  };
  EXPECT_FALSE(time.add_unrecorded({100, 300}));
  EXPECT_EQ(converted(50, 150), std::tuple(50, 100, false, false));
  EXPECT_EQ(converted(310, 320), std::tuple(110, 120, true, false));
  EXPECT_EQ(converted(400, 2000), std::tuple(200, 800, false, false));
  EXPECT_EQ(converted(350, 360), std::tuple(150, 160, false, true));
  EXPECT_EQ(time.add_unrecorded({500, 600})->begin_ns, 300);
}

TEST(WallSplitPass, GivesOverlapToKernelsThenTransfersThenBuilds) {
  MadeRun run(100 * ms);
  run.span({Kind::build, "build"}, 0, 50 * ms);
  run.command({Kind::transfer, "write"}, {10 * ms, 10 * ms}, {10 * ms, 30 * ms});
  run.kernel("k", 20 * ms, 35 * ms);
  run.kernel("k", 25 * ms, 40 * ms);
  const WallSplit split = summary_of({run}).split;
  EXPECT_THAT((std::vector{split.kernels_ns, split.transfers_ns, split.builds_ns, split.idle_ns}),
              ElementsAre(20 * ms, 10 * ms, 20 * ms, 50 * ms));
}

TEST(DeviceUsePass, KeepsDevicesApartAndCountsNoBuild) {
  MadeRun run(100 * ms);
  run.span({Kind::build, "build"}, 0, 90 * ms);
  run.kernel("k", 0, 10 * ms);
  run.command({Kind::transfer, "write"}, {0, 0}, {5 * ms, 20 * ms});
  run.command({.name = "k", .device = "second"}, {0, 0}, {0, 7 * ms});
  const TraceSummary summary = summary_of({run});
  EXPECT_EQ(summary.devices.at(0).busy_ns, 20 * ms);
  EXPECT_EQ(summary.devices.at(1).busy_ns, 7 * ms);
}

TEST(GapPass, CallsAShortGapARoundTripOnlyIfTheCallCameAfterTheDeviceRanDry) {
  MadeRun run(10 * ms);
  run.command({.name = "k"}, {10 * us, 11 * us}, {17 * us, 100 * us});
  run.command({.name = "k"}, {120 * us, 121 * us}, {130 * us, 200 * us});
  run.command({.name = "k"}, {150 * us, 151 * us}, {205 * us, 300 * us});
  EXPECT_EQ(run.totals().timeline.round_trip_ns, 30 * us);
  EXPECT_EQ(run.totals().timeline.host_late_ns, 0);
  EXPECT_EQ(totals_of_kind(run, Kind::kernel).first_lead_ns, 7 * us);
  EXPECT_EQ(totals_of_kind(run, Kind::kernel).lead_ns, 35 * us);
}

TEST(GapPass, BlamesTheHostFromTheEndOfItsWaitToItsCallButNotForTheStartUp) {
  MadeRun run(100 * ms);
  run.kernel("k", 50 * ms, 51 * ms);
  run.span({Kind::wait, "finish"}, 50 * ms, 53 * ms);
  run.command({.name = "k"}, {60 * ms, 60 * ms}, {61 * ms, 62 * ms});
  EXPECT_EQ(run.totals().timeline.host_late_ns, 7 * ms);
  EXPECT_EQ(run.totals().timeline.round_trip_ns, 3 * ms);
}

TEST(ZoneIdleTimePass, GivesAZoneOnlyTheLateTimeInsideIt) {
  MadeRun run(100 * ms);
  run.kernel("k", 0, 10 * ms);
  run.kernel("k", 20 * ms, 30 * ms);
  run.kernel("k", 40 * ms, 50 * ms);
  run.zone("load", 16 * ms, 33 * ms);
  run.zone("load", 45 * ms, 90 * ms);
  EXPECT_EQ(totals_of_kind(run, Kind::range).host_late_ns, (4 + 3) * ms);
}

TEST(HostSamples, ChangeNoFigure) {
  MadeRun run(10 * ms);
  run.kernel("k", 0, ms);
  run.span({Kind::host_sample, "main"}, 2 * ms, 2 * ms);
  EXPECT_EQ(run.totals().by_key.size(), 1);
}

}  // namespace
}  // namespace kernlap::analyze
