#include <gmock/gmock.h>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using model::Direction;
using record::Issue;
using record::Operation;

TEST(ActivityJoin, AKernelGetsTheTimesAndThreadOfItsCallWhicheverComesFirst) {
  for (const bool call_is_first : {true, false}) {
    Recording recording;
    const record::Id spin = recording.kernel("spin");
    recording.switch_to_thread(call_is_first ? 1 : 3);
    recording.issue(spin, 7, Issue::certain, 100);
    recording.switch_to_thread(2);
    recording.activity(spin, 7, 200, 500);
    recording.finish();
    ASSERT_EQ(recording.commands.size(), 1);
    const auto& kernel = recording.commands[0];
    EXPECT_EQ(kernel.status, model::Status::timed);
    EXPECT_EQ(std::tuple(kernel.call_begin_ns, kernel.call_end_ns, kernel.start_ns, kernel.end_ns),
              std::tuple(100, 110, 200, 500));
    EXPECT_EQ(recording.catalog().threads[kernel.where.thread].tid, call_is_first ? 1 : 3);
  }
}

TEST(ActivityJoin, OnlyTheFirstKernelOfAGraphStandsForItsCall) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  recording.issue(spin, 1, Issue::several, 100);
  for (const std::int64_t start_ns : {200, 300, 400}) {
    recording.activity(spin, 1, start_ns, start_ns + 50);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 3);
  EXPECT_EQ(recording.commands[0].where.flags, 0);
  EXPECT_EQ(recording.commands[2].where.flags, model::Site::shares_call);
  EXPECT_EQ(recording.commands[2].call_begin_ns, 100);
}

TEST(ActivityJoin, AKernelWithoutACallIsKeptWithoutItsTimes) {
  Recording recording;
  recording.activity(recording.kernel("spin"), 9, 200, 500);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].call_begin_ns, model::missing);
  EXPECT_EQ(recording.commands[0].end_ns, 500);
}

TEST(ActivityJoin, ACallIsFoundBehindManyLaterOnes) {
  Recording recording;
  const record::Id spin = recording.kernel("spin");
  constexpr std::uint32_t calls = 40'000;
  for (std::uint32_t correlation = 1; correlation <= calls; ++correlation) {
    recording.issue(spin, correlation, 0, correlation);
  }
  recording.activity(spin, 1, 50'000, 50'100);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].call_begin_ns, 1);
}

TEST(ActivityJoin, ALaunchWithoutItsKernelIsUnfinishedUnlessTheVendorDroppedRecords) {
  for (const bool vendor_dropped : {false, true}) {
    Recording recording;
    recording.issue(recording.kernel("spin"), 1, Issue::certain, 100);
    if (vendor_dropped) {
      recording.define(record::Notice{recording.name(record::activities_dropped)});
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

TEST(ActivityJoin, ACopyIsBlockingWhereItsCallWaitedForIt) {
  Recording recording;
  const record::Id pageable_read = recording.copy(Direction::to_host, Operation::pageable);
  const record::Id pinned_read = recording.copy(Direction::to_host, Operation::pinned);
  const record::Id pageable_write = recording.copy(Direction::to_device, Operation::pageable);
  struct Case {
    record::Id copy;
    std::uint16_t flags;
    bool is_blocking;
  };
  const std::vector<Case> cases = {{pinned_read, Issue::blocking, true},
                                   {pinned_read, 0, false},
                                   {pinned_read, Issue::blocks_if_pageable, false},
                                   {pageable_read, 0, false},
                                   {pageable_read, Issue::blocks_if_pageable, true},
                                   {pageable_write, Issue::blocks_if_pageable, false}};
  for (std::uint32_t index = 0; index < cases.size(); ++index) {
    recording.issue(cases[index].copy, index + 1, cases[index].flags, 100);
    recording.activity(cases[index].copy, index + 1, 200, 300, 1);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), cases.size());
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const model::Site& site = recording.commands[index].where;
    EXPECT_EQ(site.kind, model::Kind::transfer);
    EXPECT_EQ((site.flags & model::Site::blocking) != 0, cases[index].is_blocking) << index;
  }
}

}  // namespace
}  // namespace kernlap::collect::testing
