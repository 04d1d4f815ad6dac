#include "collect/device_clock.hpp"

#include <gtest/gtest.h>

#include <random>

namespace kernlap::collect {
namespace {

constexpr std::int64_t second = 1'000'000'000;

/// A device whose clock is known, and a host that launches on it and waits.
struct World {
  [[nodiscard]] std::uint64_t stamp(std::int64_t host_ns) const {
    return (offset + host_ns +
            static_cast<std::int64_t>(static_cast<double>(host_ns) * ppm / 1e6)) &
           mask;
  }

  /// Returns the worst error of a start.
  std::int64_t launch_and_check(int count) {
    std::vector<EndedCommand> ended;
    std::vector<std::int64_t> true_starts;
    for (int index = 0; index < count; ++index) {
      const auto after = [&](std::int64_t from, std::uint64_t most) {
        return from + 1 + static_cast<std::int64_t>(random() % most);
      };
      const std::int64_t queued = after(now, 2000);
      const std::int64_t start = after(queued, 20'000);
      const std::int64_t end = after(start, 2'000'000);
      ended.push_back({now,
                       after(queued, 2000),
                       after(end, 30'000),
                       {stamp(queued), stamp(queued), stamp(start), stamp(end)}});
      true_starts.push_back(start);
      now = after(std::max(ended.back().observed_ns, ended.back().call_end_ns), 1000);
    }
    std::vector<model::Command> placed;
    report = clock.place(ended, placed);
    jumps += report.jumps;
    std::int64_t worst = 0;
    for (std::size_t index = 0; index < placed.size(); ++index) {
      const record::Stamps& stamps = ended[index].stamps;
      EXPECT_EQ(placed[index].status == model::Status::timed, stamps.start_ns <= stamps.end_ns);
      if (placed[index].status == model::Status::timed) {
        EXPECT_EQ(placed[index].end_ns - placed[index].start_ns, stamps.end_ns - stamps.start_ns);
        EXPECT_GE(placed[index].start_ns, ended[index].call_begin_ns);
        EXPECT_LE(placed[index].end_ns, ended[index].observed_ns);
        worst = std::max(worst, std::abs(placed[index].start_ns - true_starts[index]));
      }
    }
    return worst;
  }

  std::mt19937_64 random;
  std::uint64_t offset = 0;
  double ppm = 0;
  std::uint64_t mask = ~std::uint64_t{0};
  std::int64_t now = 5000 * second;
  DeviceClock clock;
  PlacementReport report;
  std::uint64_t jumps = 0;
};

TEST(DeviceClock, FindsRandomOffsetsAndDrifts) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    World world{std::mt19937_64(seed)};
    world.offset = world.random();
    world.ppm = static_cast<double>(world.random() % 1000) - 500;
    for (int round = 0; round < 10; ++round) {
      const std::int64_t worst = world.launch_and_check(50);
      ASSERT_LE(worst, world.report.uncertainty_ns + 1000) << seed;
      ASSERT_LE(world.report.uncertainty_ns, 2000) << seed;
    }
    ASSERT_NEAR(world.report.drift_ppm, world.ppm, 3) << seed;
    ASSERT_EQ(world.jumps, 0) << seed;
  }
}

TEST(DeviceClock, KeepsUpWithDriftAcrossTenIdleMinutes) {
  World world{.offset = static_cast<std::uint64_t>(-1000 * second), .ppm = 100};
  EXPECT_LT(world.launch_and_check(25), 2000);
  world.now += 600 * second;
  EXPECT_LT(world.launch_and_check(25), 2000);
  EXPECT_EQ(world.jumps, 0);
  EXPECT_NEAR(world.report.drift_ppm, 100, 0.1);
}

TEST(DeviceClock, FitsEachSideOfAJump) {
  World world;
  for (const std::int64_t jump : {std::int64_t{0}, 3600 * second, -5 * second, second / 100}) {
    world.offset += jump;
    EXPECT_LT(world.launch_and_check(40), 2000);
  }
  EXPECT_EQ(world.jumps, 3);
}

TEST(DeviceClock, FollowsACounterThatWraps) {
  World world{.mask = 0xffffffff};
  for (int round = 0; round < 50; ++round) {
    EXPECT_LT(world.launch_and_check(200), 30'000);
  }
  EXPECT_EQ(world.jumps, (world.now >> 32) - ((5000 * second) >> 32));
}

TEST(DeviceClock, OneSlowCallDoesNotLoosenAFitThatOthersMadeTight) {
  World world;
  world.launch_and_check(50);
  const std::int64_t start = world.now + (second / 20);
  std::vector<EndedCommand> slow = {
      {world.now,
       start + (second / 100),
       start + (second / 50),
       {world.stamp(start), world.stamp(start), world.stamp(start), world.stamp(start + 1000)}}};
  std::vector<model::Command> placed;
  const PlacementReport report = world.clock.place(slow, placed);
  EXPECT_LT(report.uncertainty_ns, 10'000);
  EXPECT_LE(std::abs(placed[0].start_ns - start), report.uncertainty_ns);
}

TEST(DeviceClock, TheUncertaintyCoversADriftThatTheBoundsDoNotShow) {
  World world{.ppm = 800};
  const auto stamps_at = [&](std::int64_t ns) {
    return record::Stamps{world.stamp(ns), world.stamp(ns), world.stamp(ns), world.stamp(ns + 10)};
  };
  const std::int64_t start = world.now + (second / 5);
  std::vector<EndedCommand> ended = {
      {world.now - 100, world.now + 100, world.now + 200, stamps_at(world.now)},
      {start - 1'000'000, start + 1'000'000, start + 2'000'000, stamps_at(start)}};
  std::vector<model::Command> placed;
  const PlacementReport report = world.clock.place(ended, placed);
  EXPECT_GT(std::abs(placed[1].start_ns - start), 100'000);
  EXPECT_LE(std::abs(placed[1].start_ns - start), report.uncertainty_ns);
}

/// Three commands with the same stamps, of a clock that may step by whole milliseconds. Each is
/// seen to have ended 3 ms after its call. Returns how many are timed.
std::int64_t timed_of_equal_stamps(std::int64_t between_calls_ns, model::Id ordered_queue) {
  constexpr std::int64_t ms = 1'000'000;
  std::vector<EndedCommand> ended;
  for (int index = 0; index < 3; ++index) {
    const std::int64_t call = second + (index * between_calls_ns);
    ended.push_back({call,
                     call + 1000,
                     call + (3 * ms),
                     {7 * ms, 7 * ms, 7 * ms, 8 * ms},
                     0,
                     0,
                     ordered_queue});
  }
  std::vector<model::Command> placed;
  DeviceClock().place(ended, placed);
  return std::ranges::count(placed, model::Status::timed, &model::Command::status);
}

TEST(DeviceClock, CommandsThatRunSideBySideMayShareTheStampsOfACoarseClock) {
  EXPECT_EQ(timed_of_equal_stamps(5000, 0), 3);
}

TEST(DeviceClock, EqualStampsAreSuspectWhereNoRunningClockCanHaveGivenThem) {
  EXPECT_EQ(timed_of_equal_stamps(5000, 1), 0) << "one after another on an in-order queue";
  EXPECT_EQ(timed_of_equal_stamps(600'000, 0), 0) << "queued more than a step apart";
  EXPECT_EQ(timed_of_equal_stamps(4'000'000, 0), 0) << "enqueued after the first had ended";
}

}  // namespace
}  // namespace kernlap::collect
