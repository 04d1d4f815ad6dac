// Time that was not recorded or is not shown, work that a filter hides, and calls that block.
#include <gmock/gmock.h>

#include "made_run.hpp"

namespace kernlap::analyze {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using trace::Kind;

/// Kernels, idle and unrecorded time.
std::vector<std::int64_t> split_of(const Summary& summary) {
  return {summary.split.kernels_ns, summary.split.idle_ns, summary.split.unrecorded_ns};
}

/// A delay until 100 ms, a pause from 150 to 300 ms, and a duration that ends at 400 ms.
MadeRun run_with_three_stretches() {
  MadeRun run(1000 * ms);
  run.unrecorded(0, 100 * ms);
  run.kernel("k", 110 * ms, 160 * ms);
  run.unrecorded(150 * ms, 300 * ms);
  run.kernel("k", 320 * ms, 430 * ms);
  run.progress.unrecorded_since_ns = MadeRun::start_ns + (400 * ms);
  return run;
}

TEST(UnrecordedTime, IsNotIdleAndClipsCommandsOnlyInTheSplit) {
  MadeRun run = run_with_three_stretches();
  for (const bool is_summary_only : {false, true}) {
    run.summary_only = is_summary_only ? std::optional(TotalsBudget()) : std::nullopt;
    const Summary summary = summary_of({run});
    EXPECT_THAT(split_of(summary), ElementsAre(120 * ms, 30 * ms, 850 * ms));
    EXPECT_EQ(summary.devices[0].busy_ns, 120 * ms);
    EXPECT_EQ(summary.kernels[0].tally.duration.total_ns, 160 * ms);
    EXPECT_EQ(summary.host_late_ns, 0);
    EXPECT_EQ(summary.runs[0].shown.begin_ns, 100 * ms);
    EXPECT_EQ(summary.runs[0].shown.end_ns, 400 * ms);
    EXPECT_TRUE(summary.instants.empty());
  }
}

TEST(UnrecordedTime, EqualsACountOfEveryNanosecondUnderAnyWindow) {
  constexpr std::int64_t length_ns = 4000;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
    MadeRun run(length_ns);
    std::vector<char> states(length_ns, 'i');
    for (int count = 0; count < 30; ++count) {
      const std::int64_t begin_ns = below(length_ns - 300);
      const std::int64_t ns = below(300);
      run.kernel(count % 3 == 0 ? "excluded" : "k", begin_ns, begin_ns + ns,
                 count % 5 == 0 ? trace::Site::hidden : 0);
      std::fill_n(states.begin() + begin_ns, ns, 'k');
    }
    for (std::int64_t begin_ns = below(500); begin_ns < length_ns - 200; begin_ns += below(900)) {
      const std::int64_t ns = below(200);
      run.unrecorded(begin_ns, begin_ns + ns);
      std::fill_n(states.begin() + begin_ns, ns, 'u');
      begin_ns += ns;
    }
    Filter filter{.from_ns = below(1500), .to_ns = 2000 + below(2000)};
    filter.selection.kernels.exclude = {"excluded"};
    std::fill_n(states.begin(), *filter.from_ns, 'u');
    std::fill(states.begin() + *filter.to_ns, states.end(), 'u');
    ASSERT_THAT(split_of(summary_of({run}, filter)),
                ElementsAre(std::ranges::count(states, 'k'), std::ranges::count(states, 'i'),
                            std::ranges::count(states, 'u')))
        << "seed " << seed;
  }
}

TEST(UnrecordedTime, IsAllOfARunThatEndsBeforeTheWindow) {
  EXPECT_THAT(split_of(summary_of({run_with_three_stretches()}, {.from_ns = 2000 * ms})),
              ElementsAre(0, 0, 1000 * ms));
}

TEST(WallTime, IsNotStretchedByAZoneThatEndsAfterTheRun) {
  MadeRun run(100 * ms);
  run.kernel("k", 0, 40 * ms);
  run.zone("given its own time", 50 * ms, 5000 * ms);
  EXPECT_THAT(split_of(summary_of({run})), ElementsAre(40 * ms, 60 * ms, 0));
}

TEST(UnrecordedTime, EndsWithItsSpanThoughTheLastProgressHasNotSaidSo) {
  MadeRun run(100 * ms);
  run.unrecorded(10 * ms, 30 * ms);
  run.kernel("k", 30 * ms, 100 * ms);
  run.progress.unrecorded_since_ns = MadeRun::start_ns + (10 * ms);
  run.progress.ended = false;
  EXPECT_THAT(split_of(summary_of({run})), ElementsAre(70 * ms, 10 * ms, 20 * ms));
}

TEST(UnrecordedTime, ThatIsToldTooLateIsEstimatedAndStillNotIdle) {
  MadeRun run(1200 * ms);
  run.kernel("k", 0, 1 * ms);
  Tallier tallier;
  for (std::int64_t launch = 0; launch < 200'000; ++launch) {
    run.kernel("k", (1000 * ms) + (launch * us), (1000 * ms) + ((launch + 1) * us));
    if (launch % 10'000 == 9999) {
      tallier.on_batch(run.catalog, run.batch);
      run.batch.clear();
    }
  }
  run.unrecorded(1 * ms, 1000 * ms);
  tallier.on_batch(run.catalog, run.batch);
  const Summary summary =
      summarize(run.catalog, tallier.take_totals(run.catalog, {}), run.progress);
  EXPECT_LE(std::abs(summary.split.unrecorded_ns - (999 * ms)), 10 * ms);
  EXPECT_EQ(summary.split.wall_ns() + summary.split.unrecorded_ns, 1200 * ms);
  EXPECT_EQ(summary.host_late_ns, 0);
  EXPECT_FALSE(summary.busy_is_exact);
}

TEST(HiddenWork, KeepsTheDeviceBusyAndIsInNoRowOrCount) {
  MadeRun run(100 * ms);
  run.kernel("hidden while recording", 0, 60 * ms, trace::Site::hidden);
  run.kernel("hidden while reading", 60 * ms, 90 * ms);
  run.kernel("k", 90 * ms, 95 * ms);
  Filter filter;
  filter.selection.kernels.include = {"k"};
  const Summary summary = summary_of({run}, filter);
  EXPECT_THAT(split_of(summary), ElementsAre(95 * ms, 5 * ms, 0));
  EXPECT_EQ(summary.kernels.size(), 1);
  EXPECT_EQ(summary.launches.seen(), 1);

  filter.selection.kernels.include = {"none"};
  EXPECT_THAT(summary_of({run}, filter).warnings.at(0).message,
              HasSubstr("a filter hides 3 launches"));
}

class SiteLister final : public RunVisitor {
 public:
  void begin_run(const trace::Catalog& /*catalog*/, const RunFacts& /*facts*/) override {}
  void on_batch(const trace::Catalog& catalog, const trace::Batch& batch) override {
    for (const trace::Site& site : batch.sites) {
      names.push_back(catalog.names[site.name]);
    }
    events += batch.size();
  }
  void end_run(const trace::Catalog& /*catalog*/, RunFacts& /*facts*/) override {}

  std::vector<std::string> names;
  std::size_t events = 0;
};

TEST(HiddenWork, AndUnrecordedStretchesReachNoVisitorThatDoesNotAsk) {
  MadeRun run = run_with_three_stretches();
  run.kernel("secret", 100 * ms, 110 * ms, trace::Site::hidden);
  SiteLister lister;
  read_traces(MadeFiles({run}).paths, {}, lister);
  EXPECT_THAT(lister.names, testing::Each("k"));
  EXPECT_EQ(lister.events, 2);
}

TEST(NoKernels, NamesTheWarningThatExplainsItAndNoOtherCause) {
  for (const std::string code : {"no_cupti", "cupti_busy", "opencl_started_early"}) {
    MadeRun run(ms);
    run.progress.notices = {{code, "..."}};
    const std::string message = summary_of({run}).warnings.at(1).message;
    EXPECT_THAT(message, HasSubstr(code));
    EXPECT_THAT(message, testing::Not(HasSubstr("Likely causes")));
  }
}

TEST(Stages, WithoutTheDriversStampsTheDelayComesFromTheCall) {
  MadeRun run(ms);
  run.command(run.site(Kind::kernel, "k"), {0, 5 * us}, {12 * us, 20 * us});
  run.command(run.site(Kind::kernel, "k"), {30 * us, 36 * us}, {35 * us, 40 * us});
  const auto stages = summary_of({run}).kernels.at(0).tally.stages;
  EXPECT_EQ(stages[1].count, 2);
  EXPECT_EQ(stages[1].total_ns, 7 * us);
  EXPECT_EQ(stages[2].count, 0);
}

}  // namespace
}  // namespace kernlap::analyze
