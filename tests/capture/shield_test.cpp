#include "capture/shield.hpp"

#include <gtest/gtest.h>

#include <new>

namespace kernlap::capture {
namespace {

TEST(Shield, GivesTheResultOrElseAnEmptyOne) {
  EXPECT_EQ(without_throwing([] { return 7; }), 7);
  EXPECT_EQ(without_throwing([]() -> int { throw std::bad_alloc(); }), 0);
}

TEST(Shield, UnnoticedWorkCannotBeCancelledAndLeavesErrnoAlone) {
  const auto cancel_state = [] {
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_setcancelstate(state, nullptr);
    return state;
  };
  int state_inside = PTHREAD_CANCEL_ENABLE;
  errno = EDOM;
  unnoticed([&] {
    state_inside = cancel_state();
    errno = ENOMEM;
    throw std::bad_alloc();
  });
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(state_inside, PTHREAD_CANCEL_DISABLE);
  EXPECT_EQ(cancel_state(), PTHREAD_CANCEL_ENABLE);
}

}  // namespace
}  // namespace kernlap::capture
