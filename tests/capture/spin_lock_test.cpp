#include "capture/spin_lock.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <cerrno>
#include <thread>

namespace kernlap::capture {
namespace {

TEST(SpinLock, WaitingGivesUpAndIsNoCancellationPoint) {
  SpinLock lock;
  lock.lock();
  bool was_refused = false;
  std::thread([&] {
    pthread_cancel(pthread_self());
    errno = EDOM;
    was_refused = !lock.try_lock(250) && errno == EDOM;  // enough attempts to sleep
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  }).join();
  EXPECT_TRUE(was_refused);
  lock.unlock();
  EXPECT_TRUE(lock.try_lock(1));
}

}  // namespace
}  // namespace kernlap::capture
