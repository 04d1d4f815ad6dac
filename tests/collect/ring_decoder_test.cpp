#include <gmock/gmock.h>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using record::Type;

TEST(RingDecoder, TheSizesTellTheKindOfACommandWhoseDefinitionWasLost) {
  Recording recording;
  recording.issue(0, 1, 0, 100);
  recording.activity(0, 1, 200, 300, 1);
  recording.issue(0, 2, 0, 100);
  recording.activity(0, 2, 300, 400, 2);
  recording.complete(recording.enqueue(0, 500, 1), 600, 700);
  recording.complete(recording.enqueue(0, 800, 2), 900, 1000);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 4);
  for (const std::size_t first : {0, 2}) {
    EXPECT_EQ(recording.commands[first].where.kind, model::Kind::transfer);
    EXPECT_EQ(recording.commands[first].where.bytes, 64);
    EXPECT_EQ(recording.commands[first + 1].where.kind, model::Kind::kernel);
  }
}

TEST(RingDecoder, OnlyANestedIntervalIsTakenOffItsZone) {
  Recording recording;
  recording.interval(Type::interval, recording.name("stage"), record::nested_interval, 100, 200);
  recording.interval(Type::interval, recording.name("timer"), 0, 100, 200);
  recording.finish();
  ASSERT_EQ(recording.spans.size(), 2);
  EXPECT_EQ(recording.spans[0].status, model::Status::timed);
  EXPECT_EQ(recording.spans[0].where.flags, 0);
  EXPECT_EQ(recording.spans[1].where.flags, model::Site::unnested);
}

TEST(RingDecoder, AThreadGetsTheNameThatAnotherGivesItBeforeOrAfterItRecords) {
  Recording recording;
  for (const std::int64_t tid : {1, 3}) {
    recording.switch_to_thread(tid);
    recording.launch(100 * tid);
  }
  recording.switch_to_thread(2);
  recording.mark(Type::thread_name, recording.name("early"), 0, 1);
  recording.mark(Type::thread_name, recording.name("late"), 0, 3);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 2);
  EXPECT_EQ(recording.catalog().threads[recording.commands[0].where.thread].name, "early");
  EXPECT_EQ(recording.catalog().threads[recording.commands[1].where.thread].name, "late");
}

TEST(Assembler, ACommandWithASlowCallWaitsForOthersThatBoundTheClockWell) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  constexpr std::int64_t ms = 1'000'000;
  recording.complete(recording.enqueue(spin, 0, 2, 0, 62 * ms), 61 * ms, 62 * ms);
  for (int pass = 0; pass < 3; ++pass) {
    recording.collect();
  }
  for (std::int64_t at_ns = 63 * ms; at_ns < 163 * ms; at_ns += 10 * ms) {
    recording.launch(at_ns);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 11);
  EXPECT_LT(std::abs(recording.commands[0].start_ns - (61 * ms)), 100);
  EXPECT_LT(recording.progress().clocks.at(0).uncertainty_ns, 100);
}

TEST(HiddenWork, AKernelThatAFilterLeavesOutKeepsOnlyItsTimeAndDevice) {
  Recording recording({.kernels = {.exclude = {"secret"}}});
  const record::Id secret = recording.kernel("secret");
  recording.issue(secret, 1, record::Issue::certain, 100);
  recording.activity(secret, 1, 200, 300);
  recording.complete(recording.enqueue(secret, 400), 500, 600);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 2);
  for (const auto& command : recording.commands) {
    EXPECT_EQ(command.where,
              (model::Site{.backend = 2, .flags = model::Site::hidden, .device = 1}));
    EXPECT_EQ(command.end_ns - command.start_ns, 100);
  }
}

TEST(HiddenWork, IsNeverInFlightUnfinishedFailedSuspectOrDropped) {
  Recording recording({.kernels = {.exclude = {"secret"}}});
  const record::Id secret = recording.kernel("secret");
  recording.define(record::Notice{recording.name(record::activities_dropped)});
  recording.issue(secret, 1, record::Issue::certain, 100);
  recording.issue(secret, 2, record::Issue::refused, 100);
  recording.issue(secret, 3, record::Issue::certain, 100);
  recording.activity(secret, 3, 300, 200);
  recording.enqueue(secret, 400);
  recording.enqueue(secret, 400, 2, record::Enqueue::refused);
  recording.complete(recording.enqueue(secret, 400), 500, 600, true);
  recording.complete(recording.enqueue(secret, 400), 600, 500);
  recording.collect();
  EXPECT_THAT(recording.progress().in_flight, ::testing::IsEmpty());
  recording.finish();
  EXPECT_EQ(recording.commands.size(), 0);
  EXPECT_EQ(recording.progress().dropped_kernels, 0);
}

TEST(HiddenWork, OutsideTheChosenZoneCopiesAndBuildsAreHiddenAndWaitsAreLeftOut) {
  Recording recording({.zones = {"step"}});
  const record::Id build = recording.define(record::Operation{.kind = model::Kind::build});
  const record::Id wait = recording.define(record::Operation{.kind = model::Kind::wait});
  recording.interval(Type::call, build, record::failed_call, 100, 200);
  recording.interval(Type::call, wait, 0, 200, 300);
  recording.complete(recording.enqueue(recording.copy(model::Direction::to_host), 400, 1), 500,
                     600);
  recording.finish();
  ASSERT_EQ(recording.spans.size(), 1);
  EXPECT_EQ(recording.spans[0].where,
            (model::Site{.kind = model::Kind::build, .flags = model::Site::hidden}));
  EXPECT_EQ(recording.spans[0].status, model::Status::timed);
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].where.kind, model::Kind::transfer);
  EXPECT_EQ(recording.commands[0].where.flags, model::Site::hidden);
}

}  // namespace
}  // namespace kernlap::collect::testing
