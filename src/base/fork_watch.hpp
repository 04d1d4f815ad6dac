// Lets a module start over in a forked child, in whatever order the fork handlers run.
//
// The program's own fork handlers may call into kernlap, before or after kernlap's handlers have
// run, and may wait for other threads that do. So no lock is held across a fork, and a module
// checks for a fork whenever it is entered.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/process.hpp"

namespace kernlap::base {

/// Calls `StartOver` once in each forked child, before the module does anything else there.
template <void (*StartOver)()>
class ForkWatch {
 public:
  static void install() { on_fork(begin_fork, end_fork_in_parent, start_over_once); }

  /// Whether this thread is running the fork handlers.
  static bool is_forking() {
    return forking_threads_.load(std::memory_order_relaxed) != 0 && forking_process_ != 0;
  }

  /// Call it on entering the module.
  static void catch_up() {
    if (forking_threads_.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      start_over_if_child();
    }
  }

 private:
  static void begin_fork() {
    forking_process_ = process_id();
    ++forking_threads_;
  }

  static void end_fork_in_parent() {
    forking_process_ = 0;
    --forking_threads_;
  }

  [[gnu::noinline]] static void start_over_if_child() {
    if (forking_process_ != process_id()) {
      start_over_once();
    }
  }

  static void start_over_once() {
    if (forking_process_ != 0) {
      forking_process_ = 0;
      forking_threads_ = 0;
      StartOver();
    }
  }

  static inline constinit std::atomic<int> forking_threads_ = 0;
  // Not KERNLAP_FAST_THREAD_LOCAL: that would move all the module's thread-local data into the
  // small space that is kept for libraries which are opened late.
  static inline constinit thread_local std::int64_t forking_process_ = 0;
};

/// Frees a mutex in a forked child. Returns true if another thread of the parent held it, so that
/// what it guards may be half changed.
inline bool free_after_fork(std::mutex& mutex) {
  if (mutex.try_lock()) {
    mutex.unlock();
    return false;
  }
  std::construct_at(&mutex);
  return true;
}

}  // namespace kernlap::base
