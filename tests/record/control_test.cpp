#include "record/control.hpp"

#include <gtest/gtest.h>

#include <memory>

namespace kernlap::record {
namespace {

TEST(Control, OnlyAChangeOfStateCountsAsASwitch) {
  const auto control = std::make_unique<Control>();
  for (const bool paused : {false, true, true, false, false, true}) {
    control->set_paused(paused);
  }
  EXPECT_EQ(control->switches, 3);
  EXPECT_LT(no_ticks, control->switch_ticks[0].load());
  EXPECT_LE(control->switch_ticks[1].load(), control->switch_ticks[2].load());
  EXPECT_EQ(control->switch_ticks[3].load(), no_ticks);
}

TEST(BackOff, AWriterWaitsForACollectorThatIsThereButNotForOneThatHasEnded) {
  const auto control = std::make_unique<Control>();
  BackOff patience;
  EXPECT_TRUE(patience.wait_for(*control, 0, 0));
  EXPECT_EQ(control->doorbell, 1);
  EXPECT_GT(control->stalled_ns, 0);
  control->has_ended = 1;
  EXPECT_FALSE(patience.wait_for(*control, 0, 1));
}

TEST(BackOff, AWriterGivesUpOnACollectorThatPassesItByUntilItsRingIsRead) {
  const auto control = std::make_unique<Control>();
  BackOff patience;
  for (int attempt = 0; patience.wait_for(*control, 64, attempt); ++attempt) {
    ++control->heartbeat;
    ++control->passes;
  }
  EXPECT_TRUE(patience.wait_for(*control, 128, 0));
}

}  // namespace
}  // namespace kernlap::record
