// Each rule finds its fault, and finds nothing once that fault is cured. findings_test.cpp has the
// finer cases, and the rules that are not here.
#include <gmock/gmock.h>

#include "made_run.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

/// The code and the gain of each finding.
std::vector<std::pair<std::string, std::int64_t>> gains_in(const std::vector<MadeRun>& runs) {
  std::vector<std::pair<std::string, std::int64_t>> gains;
  for (const Finding& finding : summary_of(runs).findings) {
    gains.emplace_back(finding.code, finding.gain_ns);
  }
  return gains;
}

/// Commands that were all enqueued at the start, and run without a gap.
MadeRun run_back_to_back(const MadeSite& site, std::int64_t count,
                         const std::function<std::int64_t(std::int64_t)>& duration_ns) {
  MadeRun run(0);
  std::int64_t at_ns = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    run.command(site, {0, 0}, {at_ns, at_ns + duration_ns(index)});
    at_ns += duration_ns(index);
  }
  return run;
}

auto always(std::int64_t ns) {
  return [ns](std::int64_t /*index*/) { return ns; };
}

TEST(Rules, FindNothingInARunThatKeepsItsDeviceBusy) {
  MadeRun run(1030 * ms);
  run.span({.kind = Kind::build, .name = "build", .source_hash = 1}, 0, 20 * ms);
  run.command({.kind = Kind::transfer, .name = "write", .bytes = 1 << 20}, {20 * ms, 20 * ms},
              {20 * ms, 30 * ms});
  for (std::int64_t at_ns = 30 * ms; at_ns < 1030 * ms; at_ns += 10 * ms) {
    run.command({.name = "k", .groups = 1000}, {21 * ms, 21 * ms}, {at_ns, at_ns + (10 * ms)});
  }
  run.span({Kind::wait, "finish"}, 22 * ms, 1030 * ms);
  EXPECT_THAT(gains_in({run}), IsEmpty());
}

TEST(TinyTransfers, AreFoundByTheirSizeAndDisplaceTransfersDominate) {
  const auto run_with = [](std::uint64_t bytes) {
    MadeRun run = run_back_to_back({.kind = Kind::transfer, .name = "write", .bytes = bytes}, 200,
                                   always(50 * us));
    run.command({.name = "k"}, {0, 0}, {10 * ms, 11 * ms});
    return run;
  };
  EXPECT_THAT(gains_in({run_with(4096)}), ElementsAre(Pair("tiny_transfers", 10 * ms)));
  EXPECT_THAT(gains_in({run_with(4097)}), ElementsAre(Pair("transfers_dominate", 10 * ms)));
}

TEST(PageableMemory, IsFoundOnlyWhereTheMemoryIsKnownToBePageable) {
  const auto run_with = [](std::uint32_t flags) {
    MadeRun run = run_back_to_back({Kind::transfer, "write", flags}, 3, always(10 * ms));
    run.kernel("k", 30 * ms, 100 * ms);
    return run;
  };
  EXPECT_THAT(gains_in({run_with(model::Site::pageable)}),
              ElementsAre(Pair("pageable_memory", 30 * ms)));
  EXPECT_THAT(gains_in({run_with(0)}), IsEmpty());
}

TEST(ShortKernels, AreFoundWhereALaunchCostsMoreThanItRuns) {
  const auto run_with = [](std::int64_t kernel_ns) {
    MadeRun run(10 * ms);
    for (std::int64_t at_ns = 0; at_ns < 10 * ms; at_ns += 20 * us) {
      run.command({.name = "k"}, {at_ns, at_ns + (18 * us)}, {at_ns, at_ns + kernel_ns});
    }
    return run;
  };
  EXPECT_THAT(gains_in({run_with(2 * us)}), ElementsAre(Pair("short_kernels", 500 * 18 * us)));
  EXPECT_THAT(gains_in({run_with(19 * us)}), IsEmpty());
}

TEST(Builds, AreRepeatedOnlyIfTheirSourceIsTheSameAndDominateOnlyIfTheyAreLong) {
  const auto run_with = [](std::int64_t build_ns, std::int64_t sources) {
    MadeRun run(4 * build_ns);
    for (std::int64_t index = 0; index < 4; ++index) {
      run.span({.kind = Kind::build,
                .name = "build",
                .source_hash = static_cast<std::uint64_t>(1 + (index % sources))},
               index * build_ns, (index + 1) * build_ns);
    }
    return run;
  };
  EXPECT_THAT(gains_in({run_with(200 * ms, 1)}), ElementsAre(Pair("repeated_builds", 600 * ms)));
  EXPECT_THAT(gains_in({run_with(200 * ms, 4)}), ElementsAre(Pair("builds_dominate", 800 * ms)));
  EXPECT_THAT(gains_in({run_with(100 * ms, 4)}), IsEmpty());
}

TEST(DeviceImbalance, IsFoundOnlyAmongDevicesThatRunTheSameKernel) {
  const auto run_with = [](const std::string& second_kernel, std::int64_t second_ns) {
    MadeRun run(100 * ms);
    run.kernel("k", 0, 100 * ms);
    run.command({.name = second_kernel, .device = "second"}, {0, 0}, {0, second_ns});
    return run;
  };
  EXPECT_THAT(gains_in({run_with("k", 20 * ms)}), ElementsAre(Pair("device_imbalance", 40 * ms)));
  EXPECT_THAT(gains_in({run_with("k", 90 * ms)}), IsEmpty());
  EXPECT_THAT(gains_in({run_with("other", 20 * ms)}), IsEmpty());
}

TEST(SlowingKernel, IsFoundWhereTimesRiseAndNotWhereTheyFall) {
  const auto rising = [](std::int64_t index) { return (index + 1) * ms; };
  const auto falling = [](std::int64_t index) { return (40 - index) * ms; };
  EXPECT_THAT(gains_in({run_back_to_back({.name = "k"}, 40, rising)}),
              ElementsAre(Pair("slowing_kernel", (820 - 40) * ms)));
  EXPECT_THAT(gains_in({run_back_to_back({.name = "k"}, 40, falling)}), IsEmpty());
}

TEST(TwoSpeeds, AreFoundUnlessTheWorkSizeExplainsThem) {
  const auto run_with = [](std::uint64_t groups_of_slow_launches) {
    MadeRun run(220 * ms);
    for (std::int64_t at_ns = 0; at_ns < 220 * ms; at_ns += 11 * ms) {
      run.command({.name = "k", .groups = 1000}, {0, 0}, {at_ns, at_ns + ms});
      run.command({.name = "k", .groups = groups_of_slow_launches}, {0, 0},
                  {at_ns + ms, at_ns + (11 * ms)});
    }
    return run;
  };
  // The fast time is a percentile, which is exact to within 1%.
  const auto about_180_ms = testing::AllOf(testing::Ge(179 * ms), testing::Le(181 * ms));
  EXPECT_THAT(gains_in({run_with(1000)}), ElementsAre(Pair("two_speeds", about_180_ms)));
  EXPECT_THAT(gains_in({run_with(10'000)}), IsEmpty());
}

TEST(DeviceUnderused, IsFoundWhereGroupsAreFewerThanComputeUnits) {
  const auto run_with = [](std::uint64_t groups) {
    return run_back_to_back({.name = "k", .groups = groups}, 10, always(10 * ms));
  };
  EXPECT_THAT(gains_in({run_with(MadeRun::compute_units / 4)}),
              ElementsAre(Pair("device_underused", 75 * ms)));
  EXPECT_THAT(gains_in({run_with(MadeRun::compute_units)}), IsEmpty());
}

}  // namespace
}  // namespace kernlap::analyze
