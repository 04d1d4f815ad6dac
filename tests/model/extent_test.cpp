#include "model/extent.hpp"

#include <gtest/gtest.h>

namespace kernlap::model {
namespace {

TEST(Extent, ReachesFromTheEarliestBeginToTheLatestEnd) {
  const Batch batch{
      .sites = {{}, {.kind = Kind::range}},
      .commands = {{.status = Status::timed, .call_begin_ns = 1, .start_ns = 30, .end_ns = 50},
                   {.status = Status::failed, .call_begin_ns = 20, .call_end_ns = 25}},
      .spans = {{.site = 1, .begin_ns = 40, .end_ns = 70},
                {.site = 1, .status = Status::unfinished, .begin_ns = 80}}};
  Extent extent;
  for (const Command& command : batch.commands) {
    extent.add(command);
  }
  for (const Span& span : batch.spans) {
    extent.add(span);
  }
  EXPECT_EQ(extent, (Extent{.first_ns = 20, .last_ns = 80, .last_command_end_ns = 50}));
}

TEST(Extent, TouchesAWindowThatHoldsItsBeginOrItsEnd) {
  const Extent extent{.first_ns = 10, .last_ns = 20};
  EXPECT_FALSE(extent.touches({.to_ns = 10}));
  EXPECT_TRUE(extent.touches({.to_ns = 11}));
  EXPECT_TRUE(extent.touches({.from_ns = 14, .to_ns = 15}));
  EXPECT_TRUE(extent.touches({.from_ns = 20}));
  EXPECT_FALSE(extent.touches({.from_ns = 21}));
}

}  // namespace
}  // namespace kernlap::model
