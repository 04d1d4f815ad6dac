#include <gmock/gmock.h>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using record::OwnedWork;
using record::Type;

TEST(RingDecoder, TheSizesTellTheKindOfACommandWhoseDefinitionWasLost) {
  Recording recording;
  recording.call(0, 1, OwnedWork::usually_one, 100);
  recording.work(0, 1, 200, 300, 1);
  recording.call(0, 2, OwnedWork::usually_one, 100);
  recording.work(0, 2, 300, 400, 2);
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

TEST(RingDecoder, OnlyAStageIsTakenOffItsZone) {
  Recording recording;
  const std::uint32_t step = recording.begin_zone("step", 50);
  recording.range_record(Type::stage, "stage", 100, 200);
  recording.range_record(Type::range, "timer", 100, 200);
  recording.range_record(Type::stage, "next", 200, 300);
  recording.end_zone(step, 400);
  recording.finish();
  EXPECT_THAT(recording.span_texts(),
              ::testing::ElementsAre("step/stage 100-200", "step/timer 100-200~",
                                     "step/next 200-300", "step 50-400"));
}

TEST(RingDecoder, AStageIsNotTakenOffItsZoneIfItMayOverlapAnotherChild) {
  Recording recording;
  const std::uint32_t step = recording.begin_zone("step", 50);
  recording.range_record(Type::stage, "entered", 40, 60);
  recording.range_record(Type::stage, "inner", 110, 120);
  recording.range_record(Type::stage, "around a stage", 100, 200);
  // So many zones in a row are read by a quicker path.
  for (std::int64_t at_ns = 210; at_ns < 290; at_ns += 10) {
    recording.end_zone(recording.begin_zone("leaf", at_ns), at_ns + 5);
  }
  recording.range_record(Type::stage, "around zones", 282, 300);
  recording.tick_record(Type::gap, 0, 350);
  recording.range_record(Type::stage, "around a gap", 300, 400);
  recording.end_zone(step, 500);
  recording.finish();
  EXPECT_THAT(recording.span_texts(),
              ::testing::IsSupersetOf({"step/entered 40-60~", "step/inner 110-120",
                                       "step/around a stage 100-200~", "step/around zones 282-300~",
                                       "around a gap 300-400~"}));
}

TEST(RingDecoder, AThreadGetsTheNameThatAnotherGivesItBeforeOrAfterItRecords) {
  Recording recording;
  for (const std::int64_t tid : {1, 3}) {
    recording.switch_to_thread(tid);
    recording.launch(100 * tid);
  }
  recording.switch_to_thread(2);
  recording.name_thread(1, "early");
  recording.name_thread(3, "late");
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
  recording.call(secret, 1, OwnedWork::one_kernel, 100);
  recording.work(secret, 1, 200, 300);
  recording.complete(recording.enqueue(secret, 400), 500, 600);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 2);
  for (const auto& command : recording.commands) {
    EXPECT_EQ(
        command.where,
        (model::Site{.backend = command.where.backend, .flags = model::Site::hidden, .device = 1}));
    EXPECT_EQ(recording.catalog().backends[command.where.backend].name, "first");
    EXPECT_EQ(command.end_ns - command.start_ns, 100);
  }
}

TEST(HiddenWork, IsNeverInFlightUnfinishedFailedSuspectOrDropped) {
  Recording recording({.kernels = {.exclude = {"secret"}}});
  const record::Id secret = recording.kernel("secret");
  recording.define(record::Notice{.loss = record::Loss::some_work});
  recording.call(secret, 1, OwnedWork::one_kernel, 100);
  recording.call(secret, 2, OwnedWork::one_kernel, 100, record::CallRecord::failed);
  recording.call(secret, 3, OwnedWork::one_kernel, 100);
  recording.work(secret, 3, 300, 200);
  recording.enqueue(secret, 400);
  recording.enqueue(secret, 400, 2, record::CallRecord::failed);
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
  recording.call(build, 0, OwnedWork::none, 100, record::CallRecord::failed);
  recording.call(wait, 0, OwnedWork::none, 200);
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
