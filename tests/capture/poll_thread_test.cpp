#include "capture/poll_thread.hpp"

#include <gtest/gtest.h>

// Only Linux has agents, and so their threads.
#if defined(__linux__)

namespace kernlap::capture {
namespace {

using namespace std::chrono_literals;

void wait_until_at_least(const std::atomic<int>& count, int wanted) {
  while (count < wanted) {
    std::this_thread::sleep_for(1ms);
  }
}

std::atomic<int> single_turns = 0;
bool take_single_turn() {
  ++single_turns;
  return false;
}

TEST(PollThread, EndsWhenItsTurnSaysSoAndCanBeStartedAgain) {
  using Thread = PollThread<take_single_turn>;
  for (const int turns : {1, 2}) {
    Thread::start("test");
    wait_until_at_least(single_turns, turns);
    Thread::wake();
    std::this_thread::sleep_for(20ms);
    EXPECT_EQ(single_turns, turns);
  }
}

std::atomic<int> turns_begun = 0;
std::atomic<int> turns_ended = 0;
bool take_slow_turn() {
  ++turns_begun;
  std::this_thread::sleep_for(20ms);
  ++turns_ended;
  return true;
}

TEST(PollThread, OnceStoppedItEndsItsTurnAndTakesNoOther) {
  using Thread = PollThread<take_slow_turn>;
  Thread::start("test");
  wait_until_at_least(turns_begun, 2);
  EXPECT_TRUE(Thread::stop());
  EXPECT_FALSE(Thread::stop());
  EXPECT_TRUE(Thread::wait_for_turn_to_end());
  const int turns = turns_ended;
  EXPECT_EQ(turns_begun, turns);
  Thread::start("test");
  Thread::wake();
  std::this_thread::sleep_for(60ms);
  EXPECT_EQ(turns_begun, turns);
}

}  // namespace
}  // namespace kernlap::capture

#endif
