// Each gain is worked out by hand from the events.
#include <gmock/gmock.h>

#include "made_run.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// After a start-up of 50 ms, ten kernels of 1 ms with 9 ms between them.
MadeRun run_with_nine_gaps() {
  MadeRun run(141 * ms);
  for (std::int64_t at_ns = 50 * ms; at_ns <= 140 * ms; at_ns += 10 * ms) {
    run.kernel("k", at_ns, at_ns + ms);
  }
  return run;
}

TEST(HostBusy, NamesAZoneWithOnlyItsShareOfTheGaps) {
  MadeRun run = run_with_nine_gaps();
  run.zone("start-up", 0, 50 * ms);
  run.zone("main loop", 0, 141 * ms);
  const TraceSummary summary = summary_of({run});
  ASSERT_THAT(codes_of(summary.findings), ElementsAre("host_busy"));
  EXPECT_EQ(summary.findings[0].gain_ns, 81 * ms);
  EXPECT_THAT(summary.findings[0].evidence, HasSubstr("\"main loop\" holds 81.0ms"));
}

TEST(HostBusy, BlamesNoZoneOfTheStartUp) {
  MadeRun run = run_with_nine_gaps();
  run.zone("start-up", 0, 50 * ms);
  EXPECT_THAT(summary_of({run}).findings.at(0).evidence, Not(HasSubstr("start-up")));
}

TEST(HostBusy, DoesNotCountAWaitAsTheHostsWork) {
  MadeRun run = run_with_nine_gaps();
  for (std::int64_t at_ns = 50 * ms; at_ns < 140 * ms; at_ns += 10 * ms) {
    run.span({Kind::wait, "clFinish"}, at_ns, at_ns + (5 * ms));
  }
  const Finding finding = summary_of({run}).findings.at(0);
  EXPECT_EQ(finding.gain_ns, 45 * ms);
  EXPECT_THAT(finding.evidence, Not(HasSubstr("clFinish")));
}

TEST(HostBusy, RestsOnNoPauseAndOnNoHiddenWork) {
  MadeRun paused = run_with_nine_gaps();
  MadeRun filtered = run_with_nine_gaps();
  for (std::int64_t at_ns = 51 * ms; at_ns < 140 * ms; at_ns += 10 * ms) {
    paused.unrecorded(at_ns + ms, at_ns + (2 * ms));
    filtered.kernel("other", at_ns, at_ns + (9 * ms), model::Site::hidden);
  }
  EXPECT_THAT(summary_of({paused}).findings, IsEmpty());
  EXPECT_THAT(summary_of({filtered}).findings, IsEmpty());
}

TEST(HostBusy, IsFoundWithinARecordedPart) {
  MadeRun run = run_with_nine_gaps();
  run.unrecorded(0, 50 * ms);
  EXPECT_EQ(summary_of({run}).findings.at(0).gain_ns, 81 * ms);
  EXPECT_EQ(summary_of({run}, {.to_ns = 101 * ms}).findings.at(0).gain_ns, 45 * ms);
}

TEST(HostBusy, IsNotClaimedWhereTheGapsMayHoldWork) {
  MadeRun old_partial = run_with_nine_gaps();
  old_partial.progress.partial = true;
  EXPECT_THAT(summary_of({old_partial}).findings, IsEmpty());
  EXPECT_THAT(summary_of({old_partial}, {.from_ns = 55 * ms}).findings, IsEmpty());

  MadeRun one_dropped = run_with_nine_gaps();
  for (std::int64_t at_ns = 0; at_ns < 200 * us; at_ns += us) {
    one_dropped.kernel("short", at_ns, at_ns + us);
  }
  ASSERT_THAT(codes_of(summary_of({one_dropped}).findings), ElementsAre("host_busy"));
  one_dropped.progress.dropped_kernels = 1;
  EXPECT_THAT(summary_of({one_dropped}).findings, IsEmpty());
}

TEST(WaitPerLaunch, GainsTheRoundTrips) {
  MadeRun run(100 * 150 * us);
  for (std::int64_t at_ns = 0; at_ns < 100 * 150 * us; at_ns += 150 * us) {
    run.kernel("k", at_ns, at_ns + (100 * us));
    run.span({Kind::wait, "clFinish"}, at_ns, at_ns + (120 * us));
  }
  const TraceSummary summary = summary_of({run});
  ASSERT_THAT(codes_of(summary.findings), ElementsAre("wait_per_launch"));
  EXPECT_EQ(summary.findings[0].gain_ns, 99 * 50 * us);
}

/// A kernel of 5 ms and a read of 4 bytes take turns, and the read's call lasts as long as both.
MadeRun run_with_reads(std::uint32_t flags) {
  constexpr std::int64_t turn_ns = 5050 * us;
  MadeRun run(200 * turn_ns);
  const MadeSite read{.kind = Kind::transfer,
                      .name = "copy to host",
                      .flags = flags,
                      .call = "cudaMemcpy",
                      .bytes = 4};
  for (std::int64_t at_ns = 0; at_ns < 200 * turn_ns; at_ns += turn_ns) {
    run.kernel("k", at_ns, at_ns + (5 * ms));
    run.command(read, {at_ns + (10 * us), at_ns + (5020 * us)},
                {at_ns + (5 * ms), at_ns + (5002 * us)});
  }
  return run;
}

TEST(BlockingCopy, StaysATransferAndItsCallIsAWait) {
  const TraceSummary summary = summary_of({run_with_reads(model::Site::blocking)});
  EXPECT_EQ(summary.transfers.at(0).totals.duration.total_ns, 200 * 2 * us);
  ASSERT_EQ(summary.waits.size(), 1);
  EXPECT_EQ(summary.waits[0].name, "cudaMemcpy");
  EXPECT_EQ(summary.waits[0].totals.duration.total_ns, 200 * 5010 * us);
  EXPECT_THAT(summary.findings, IsEmpty());
}

TEST(BlockingCopy, ThatAnOldTraceDidNotMarkGetsNoAdviceEither) {
  EXPECT_THAT(summary_of({run_with_reads(0)}).findings, IsEmpty());
}

TEST(SlowFirstLaunch, IsClaimedOnlyOfALaunchThatIsKnownToBeTheFirst) {
  MadeRun run(70 * ms);
  run.kernel("k", 10 * ms, 60 * ms);
  for (std::int64_t at_ns = 60 * ms; at_ns < 70 * ms; at_ns += ms) {
    run.kernel("k", at_ns, at_ns + ms);
  }
  // The usual time is a median, which is exact to within 1%.
  EXPECT_LE(std::abs(summary_of({run}).findings.at(0).gain_ns - (49 * ms)), ms / 100);
  EXPECT_THAT(summary_of({run}, {.from_ns = 5 * ms}).findings, IsEmpty());
  run.unrecorded(0, 5 * ms);
  EXPECT_THAT(summary_of({run}).findings, IsEmpty());
}

TEST(RankImbalance, IsNotClaimedOfARankThatWasRecordedForLess) {
  std::vector<MadeRun> ranks{MadeRun(100 * ms, 0), MadeRun(100 * ms, 1)};
  ranks[0].kernel("k", 0, 100 * ms);
  ranks[1].kernel("k", 0, 10 * ms);
  EXPECT_EQ(summary_of(ranks).findings.at(0).gain_ns, 45 * ms);
  ranks[1].unrecorded(10 * ms, 100 * ms);
  EXPECT_THAT(summary_of(ranks).findings, IsEmpty());
}

}  // namespace
}  // namespace kernlap::analyze
