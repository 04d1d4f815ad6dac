#include "record/stack_schedule.hpp"

#include <gtest/gtest.h>

namespace kernlap::record {
namespace {

/// A thread that makes calls at a chosen pace.
class ScheduledThread {
 public:
  /// Returns how many of the calls get a stack.
  int call(int count, std::int64_t interval_ns, Id operation = 1) {
    int stacks = 0;
    for (int index = 0; index < count; ++index) {
      now_ns_ += interval_ns;
      if (schedule_.wants_stack(operation)) {
        schedule_.note_stack(operation, now_ns_);
        ++stacks;
      }
    }
    return stacks;
  }

 private:
  std::int64_t now_ns_ = 0;
  StackSchedule schedule_{42, now_ns_};
};

TEST(StackSchedule, GivesEveryCallOfASlowThreadAStack) {
  EXPECT_EQ(ScheduledThread().call(5000, 100'000), 5000);
}

TEST(StackSchedule, DrawsOneCallIn128OnAQuickThreadAfterItsFirst1024) {
  ScheduledThread thread;
  EXPECT_EQ(thread.call(1024, 500), 1024);
  EXPECT_NEAR(thread.call(320'000, 500), 2500, 200);
}

TEST(StackSchedule, GivesTheFirstCallsOfALateOperationAStack) {
  ScheduledThread thread;
  thread.call(100'000, 500);
  EXPECT_EQ(thread.call(16, 500, 77), 16);
}

TEST(StackSchedule, ReturnsToEveryCallOnceTheThreadHasSlowedDown) {
  ScheduledThread thread;
  thread.call(100'000, 500);
  thread.call(1000, 1'000'000);
  EXPECT_EQ(thread.call(1000, 1'000'000), 1000);
}

}  // namespace
}  // namespace kernlap::record
