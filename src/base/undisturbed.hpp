// Keeps kernlap's own work on a thread of the profiled program from being noticed.
#pragma once

#include <pthread.h>

#include <cerrno>

namespace kernlap::base {

/// While it lives, the thread has no cancellation point, so that a pending cancel still acts where
/// the program expects it. When it ends, errno is what it was before.
class UndisturbedScope {
 public:
  UndisturbedScope() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  UndisturbedScope(const UndisturbedScope&) = delete;
  UndisturbedScope& operator=(const UndisturbedScope&) = delete;
  ~UndisturbedScope() {
    pthread_setcancelstate(cancel_state_, &cancel_state_);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace kernlap::base
