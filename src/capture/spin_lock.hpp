// A lock for the few instructions during which two of the program's threads share something.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "base/undisturbed.hpp"

// These exist only in a program that was built with ThreadSanitizer. It cannot see the agent's
// atomic operations, so it would take what the lock guards for a race in the program.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(
    void* address);  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(
    void* address);  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace kernlap::capture {

/// Waiting for it is no cancellation point.
class SpinLock {
 public:
  bool try_lock() {
    if (taken_.exchange(true, std::memory_order_acquire)) {
      return false;
    }
    if (__tsan_acquire != nullptr) [[unlikely]] {
      __tsan_acquire(this);
    }
    return true;
  }

  void lock() {
    for (int attempt = 0; !try_lock(); ++attempt) {
      back_off(attempt);
    }
  }

  /// Gives up after so many attempts. From the 200th on, each takes 20 microseconds or more.
  bool try_lock(int attempts) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (try_lock()) {
        return true;
      }
      back_off(attempt);
    }
    return false;
  }

  void unlock() {
    if (__tsan_release != nullptr) [[unlikely]] {
      __tsan_release(this);
    }
    taken_.store(false, std::memory_order_release);
  }

 private:
  [[gnu::noinline]] static void back_off(int attempt) {
    if (attempt > 200) {  // its holder may have a lower priority, so yielding is not enough
      const base::UndisturbedScope undisturbed;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    } else if (attempt > 20) {
      std::this_thread::yield();
    }
  }

  std::atomic<bool> taken_ = false;
};

}  // namespace kernlap::capture
