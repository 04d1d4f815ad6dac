#include <gmock/gmock.h>

#include <random>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using model::Direction;
using record::CallRecord;
using record::Operation;
using record::OwnedWork;
using record::WorkRecord;

TEST(WorkJoin, AKernelGetsTheTimesAndThreadOfItsCallWhicheverComesFirst) {
  for (const bool call_is_first : {true, false}) {
    Recording recording;
    const record::Id spin = recording.kernel("spin");
    recording.switch_to_thread(call_is_first ? 1 : 3);
    recording.call(spin, 7, OwnedWork::one_kernel, 100);
    recording.switch_to_thread(2);
    recording.work(spin, 7, 200, 500);
    recording.finish();
    ASSERT_EQ(recording.commands.size(), 1);
    const auto& kernel = recording.commands[0];
    EXPECT_EQ(kernel.status, model::Status::timed);
    EXPECT_EQ(std::tuple(kernel.call_begin_ns, kernel.call_end_ns, kernel.start_ns, kernel.end_ns),
              std::tuple(100, 110, 200, 500));
    EXPECT_EQ(recording.catalog().threads[kernel.where.thread].tid, call_is_first ? 1 : 3);
  }
}

TEST(WorkJoin, OnlyTheFirstKernelOfAGraphStandsForItsCall) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  recording.call(spin, 1, OwnedWork::any_number, 100);
  for (const std::int64_t start_ns : {200, 300, 400}) {
    recording.work(spin, 1, start_ns, start_ns + 50);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 3);
  EXPECT_EQ(recording.commands[0].where.flags, 0);
  EXPECT_EQ(recording.commands[2].where.flags, model::Site::shares_call);
  EXPECT_EQ(recording.commands[2].call_begin_ns, 100);
}

TEST(WorkJoin, AKernelWithoutACallIsKeptWithoutItsTimes) {
  Recording recording;
  recording.work(recording.kernel("spin"), 9, 200, 500);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].call_begin_ns, model::missing);
  EXPECT_EQ(recording.commands[0].end_ns, 500);
}

TEST(WorkJoin, ACallIsFoundBehindManyLaterOnes) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  constexpr std::uint32_t calls = 40'000;
  for (std::uint32_t id = 1; id <= calls; ++id) {
    recording.call(spin, id, OwnedWork::usually_one, id);
  }
  recording.work(spin, 1, 50'000, 50'100);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].call_begin_ns, 1);
}

TEST(WorkJoin, ALaunchWithoutItsKernelIsUnfinishedUnlessTheVendorDroppedRecords) {
  for (const bool vendor_dropped : {false, true}) {
    Recording recording;
    recording.call(recording.kernel("spin"), 1, OwnedWork::one_kernel, 100);
    if (vendor_dropped) {
      recording.define(record::Notice{.loss = record::Loss::some_work});
    }
    recording.collect();
    EXPECT_EQ(recording.progress().in_flight.size(), 1);
    recording.finish();
    EXPECT_EQ(recording.progress().dropped_kernels, vendor_dropped ? 1 : 0);
    ASSERT_EQ(recording.commands.size(), vendor_dropped ? 0 : 1);
    if (!vendor_dropped) {
      EXPECT_EQ(recording.commands[0].status, model::Status::unfinished);
    }
  }
}

TEST(WorkJoin, ACopyIsBlockingWhereItsCallWaitedForIt) {
  Recording recording;
  const record::Id pageable_read = recording.copy(Direction::to_host, Operation::pageable);
  const record::Id pinned_read = recording.copy(Direction::to_host, Operation::pinned);
  const record::Id pageable_write = recording.copy(Direction::to_device, Operation::pageable);
  struct Case {
    record::Id copy;
    std::uint16_t flags;
    bool is_blocking;
  };
  const std::vector<Case> cases = {{pinned_read, CallRecord::blocking, true},
                                   {pinned_read, 0, false},
                                   {pinned_read, CallRecord::blocks_if_pageable, false},
                                   {pageable_read, 0, false},
                                   {pageable_read, CallRecord::blocks_if_pageable, true},
                                   {pageable_write, CallRecord::blocks_if_pageable, false}};
  for (std::uint32_t index = 0; index < cases.size(); ++index) {
    recording.call(cases[index].copy, index + 1, OwnedWork::usually_one, 100, cases[index].flags);
    recording.work(cases[index].copy, index + 1, 200, 300, 1);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), cases.size());
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const model::Site& site = recording.commands[index].where;
    EXPECT_EQ(site.kind, model::Kind::transfer);
    EXPECT_EQ((site.flags & model::Site::blocking) != 0, cases[index].is_blocking) << index;
  }
}

TEST(WorkJoin, CommandsThatEndInAnyOrderKeepTheirOwnDurations) {
  Recording recording;
  std::vector<std::pair<model::CallId, std::int64_t>> launches;
  for (std::int64_t duration_ns = 1; duration_ns <= 300; ++duration_ns) {
    const record::Id kernel = recording.kernel(std::to_string(duration_ns));
    launches.emplace_back(recording.enqueue(kernel, 100 * duration_ns), duration_ns);
  }
  std::ranges::shuffle(launches, std::mt19937(1));
  std::int64_t start_ns = 40'000;
  for (const auto& [id, duration_ns] : launches) {
    start_ns += 1000;
    recording.complete(id, start_ns, start_ns + duration_ns);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 300);
  for (const auto& command : recording.commands) {
    EXPECT_EQ(std::to_string(command.end_ns - command.start_ns),
              recording.catalog().names[command.where.name]);
  }
}

TEST(WorkJoin, WorkMayBeReadBeforeTheCallThatDescribesIt) {
  Recording recording;
  recording.switch_to_thread(2);
  const model::CallId id = recording.enqueue(recording.kernel("spin"), 100);
  recording.switch_to_thread(1);
  recording.complete(id, 200, 500);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].end_ns - recording.commands[0].start_ns, 300);
}

TEST(WorkJoin, ACommandThatNeverEndsHoldsUpNoneBehindIt) {
  Recording recording;
  recording.enqueue(recording.kernel("stuck"), 100);
  recording.complete(recording.enqueue(recording.kernel("broken"), 200), 0, 0, true);
  for (std::int64_t launch = 1; launch <= 100; ++launch) {
    recording.launch(1000 * launch);
  }
  recording.finish();
  std::map<model::Status, int> counts;
  for (const auto& command : recording.commands) {
    ++counts[command.status];
  }
  using model::Status;
  EXPECT_EQ(counts, (std::map<Status, int>{
                        {Status::timed, 100}, {Status::unfinished, 1}, {Status::failed, 1}}));
}

TEST(WorkJoin, CommandsOfEveryStatusHaveTheIdOfTheirCall) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  constexpr model::CallId high = model::CallId{1} << 50;
  recording.last_id = high;
  recording.launch(100);
  recording.complete(recording.enqueue(spin, 200), 0, 0, true);
  recording.enqueue(spin, 300);
  // This id differs from the first in its high bits only.
  recording.call(spin, 1, OwnedWork::one_kernel, 400);
  recording.work(spin, 1, 500, 600);
  recording.finish();
  std::map<std::int64_t, model::CallId> ids;
  for (const auto& command : recording.commands) {
    ids[command.call_begin_ns] = command.id;
  }
  EXPECT_EQ(ids, (decltype(ids){{100, high + 1}, {200, high + 2}, {300, high + 3}, {400, 1}}));
}

TEST(WorkJoin, TwoBackEndsMayUseTheSameId) {
  Recording recording;
  const record::Id first_backend = recording.backend;
  const record::Id first_kernel = recording.kernel("first");
  recording.call(first_kernel, 5, OwnedWork::one_kernel, 100);
  recording.add_backend("second");
  const record::Id second_kernel = recording.kernel("second");
  recording.call(second_kernel, 5, OwnedWork::one_kernel, 200);
  recording.work(second_kernel, 5, 300, 400);
  recording.backend = first_backend;
  recording.work(first_kernel, 5, 500, 600);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 2);
  EXPECT_EQ(recording.commands[0].call_begin_ns, 200);
  EXPECT_EQ(recording.catalog().backends[recording.commands[0].where.backend].name, "second");
  EXPECT_EQ(recording.commands[1].call_begin_ns, 100);
}

TEST(WorkJoin, OneCallOwnsThousandsOfPiecesOnADevicesOwnClock) {
  Recording recording;
  const record::Id dispatch = recording.kernel("dispatch");
  recording.call(dispatch, 1, OwnedWork::any_number, 100);
  constexpr std::int64_t pieces = 5000;
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    recording.work(dispatch, 1, 110 + (100 * piece), 170 + (100 * piece), 2,
                   WorkRecord::device_clock);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), pieces);
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    const auto& command = recording.commands[piece];
    ASSERT_EQ(command.where.flags, piece == 0 ? 0 : model::Site::shares_call);
    ASSERT_EQ(command.end_ns - command.start_ns, 60);
    ASSERT_LE(std::abs(command.start_ns - (110 + (100 * piece))), 1000);
  }
  EXPECT_THAT(recording.progress().in_flight, ::testing::IsEmpty());
}

TEST(WorkJoin, WorkOnADevicesOwnClockNeedsNoCall) {
  Recording recording;
  recording.work(recording.kernel("spin"), 0, 5000, 5300, 2, WorkRecord::device_clock);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  const auto& command = recording.commands[0];
  EXPECT_EQ(command.call_begin_ns, model::missing);
  EXPECT_EQ(command.end_ns - command.start_ns, 300);
  EXPECT_GE(command.start_ns, 0);
  EXPECT_LE(command.end_ns, 5310);
}

TEST(WorkJoin, ACallThatOwnsNoWorkAfterAllLeavesNoCommand) {
  Recording recording;
  recording.call(recording.kernel("empty graph"), 1, OwnedWork::any_number, 100);
  recording.call(recording.copy(Direction::to_host), 2, OwnedWork::usually_one, 200);
  recording.finish();
  EXPECT_EQ(recording.commands.size(), 0);
}

TEST(WorkJoin, WorkIsLeftOutIfTheCallThatDescribesItCameBeforeTheRecording) {
  Recording recording;
  recording.complete(77, 200, 300);
  recording.finish();
  EXPECT_EQ(recording.commands.size(), 0);
}

TEST(WorkJoin, LongBacklogsOfSeveralQueuesAllFindTheirWork) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  constexpr std::int64_t launches = 20'000;
  const auto id_of = [](std::int64_t launch) {
    return (static_cast<model::CallId>(1 + (launch % 5)) << 40) + (launch / 5);
  };
  for (std::int64_t launch = 0; launch < launches; ++launch) {
    recording.last_id = id_of(launch) - 1;
    recording.enqueue(spin, 20 * launch);
  }
  for (std::int64_t launch = 0; launch < launches; ++launch) {
    recording.complete(id_of(launch), 1'000'000 + (20 * launch), 1'000'010 + (20 * launch));
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), launches);
  for (const auto& command : recording.commands) {
    ASSERT_EQ(command.status, model::Status::timed);
    ASSERT_EQ(command.id, id_of(command.call_begin_ns / 20));
  }
}

TEST(WorkJoin, WorkOfAPauseIsHiddenIfItRunsOnAndElseLeftOut) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  recording.switch_recording(50);
  recording.switch_recording(1000);
  recording.complete(recording.enqueue(spin, 100), 200, 300);
  recording.complete(recording.enqueue(spin, 400), 500, 1500);
  recording.call(spin, 10, OwnedWork::one_kernel, 100);
  recording.work(spin, 10, 200, 300);
  recording.call(spin, 11, OwnedWork::one_kernel, 400);
  recording.work(spin, 11, 500, 1500);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 2);
  for (const auto& command : recording.commands) {
    EXPECT_EQ(command.where.flags, model::Site::hidden);
    EXPECT_EQ(command.end_ns - command.start_ns, 1000);
  }
}

}  // namespace
}  // namespace kernlap::collect::testing
