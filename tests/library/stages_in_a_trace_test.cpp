// What a StageProfile and a timer on the host leave in a recording.
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <kernlap/kernlap.hpp>
#include <thread>

namespace kernlap {
namespace {

using namespace std::chrono_literals;

SummaryRow row_named(const Recorder& recorder, const std::string& path) {
  const Summary summary = recorder.summary();
  const auto found = std::ranges::find(summary.zones, path, &SummaryRow::name);
  if (found == summary.zones.end()) {
    throw std::runtime_error("no range " + path + " in\n" + summary.table);
  }
  return *found;
}

Duration total_of(const Recorder& recorder, const std::string& path) {
  return row_named(recorder, path).total.value();
}

TEST(StagesInATrace, AGivenTimeIsTheLengthOfItsRange) {
  const Recorder recorder;
  const StageProfile profile("given", "gpu", {"long", "short"});
  std::this_thread::sleep_for(5ms);
  {
    KERNLAP_ZONE("step");
    profile.start();
    profile.done("long", 7ms);
    std::this_thread::sleep_for(2ms);
    profile.done("short", 30us);
  }
  EXPECT_LE(std::chrono::abs(total_of(recorder, "step/given: long") - 7ms), 7us);
  EXPECT_LE(std::chrono::abs(total_of(recorder, "step/given: short") - 30us), 300ns);
  // The thread did not spend those times.
  EXPECT_EQ(row_named(recorder, "step").self, total_of(recorder, "step"));
}

TEST(StagesInATrace, ANegativeTimeIsRefusedAndChangesNothing) {
  const StageProfile profile("negative", "gpu", {"a"});
  profile.start();
  EXPECT_THAT([&] { profile.done("a", -5ns); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("negative time -5 ns")));
  EXPECT_EQ(profile.done("a", 3ns), StageStatus::ok);
  EXPECT_EQ(profile.cumulative(), 3ns);
}

TEST(StagesInATrace, ReduceTheSelfTimeOfTheirZoneOverManyLapsOfTheRing) {
  const Recorder recorder;
  const StageProfile profile("laps", "cpu", {"a", "b"});
  {
    KERNLAP_ZONE("step");
    for (int invocation = 0; invocation < 200; ++invocation) {
      profile.start();
      for (int count = 0; count < 1000; ++count) {
        instant("filler");
      }
      profile.done("a");
      profile.done("b");
    }
  }
  EXPECT_EQ(row_named(recorder, "step").self, total_of(recorder, "step") -
                                                  total_of(recorder, "step/laps: a") -
                                                  total_of(recorder, "step/laps: b"));
}

TEST(StagesInATrace, NoTimeIsTakenOffAZoneTwice) {
  const Recorder recorder;
  const StageProfile outer("outer", "cpu", {"holds a zone", "holds a stage"});
  const StageProfile inner("inner", "cpu", {"stage"});
  {
    KERNLAP_ZONE("step");
    outer.start();
    {
      KERNLAP_ZONE("child");
      std::this_thread::sleep_for(1ms);
    }
    outer.done("holds a zone");
    inner.start();
    std::this_thread::sleep_for(1ms);
    inner.done("stage");
    outer.done("holds a stage");
    std::this_thread::sleep_for(5ms);
  }
  EXPECT_EQ(row_named(recorder, "step").self, total_of(recorder, "step") -
                                                  total_of(recorder, "step/child") -
                                                  total_of(recorder, "step/inner: stage"));
}

TEST(StagesInATrace, AStageThatBeganInAnotherZoneIsNoPartOfThisOne) {
  const Recorder recorder;
  const StageProfile profile("straddles", "cpu", {"a"});
  {
    KERNLAP_ZONE("first");
    profile.start();
  }
  {
    KERNLAP_ZONE("second");
    profile.done("a");
  }
  EXPECT_EQ(row_named(recorder, "second").self, total_of(recorder, "second"));
}

TEST(TimersInATrace, ACpuTimerIsThereOnceWhetherOrNotItIsRead) {
  const Recorder recorder;
  cpu::Timer timer("twice");
  timer.start();
  timer.stop();
  timer.start();
  std::this_thread::sleep_for(2ms);
  timer.stop();
  EXPECT_GE(timer.elapsed(), 2ms);
  EXPECT_EQ(row_named(recorder, "twice").count, 2);
}

}  // namespace
}  // namespace kernlap
