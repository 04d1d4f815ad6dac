// Lets a module start over in a forked child, in whatever order the fork handlers run.
//
// The program's own fork handlers may call into kernlap, before or after kernlap's handlers have
// run, and may wait for other threads that do. So no lock is held across a fork, and a module
// checks for a fork whenever it is entered.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "platform/process.hpp"
#include "platform/thread.hpp"

namespace kernlap::platform {

/// Calls `StartOver` once in each forked child, before the module does anything else there.
template <void (*StartOver)()>
class ForkWatch {
 public:
  static void install() {
    on_fork([] { forking_process_ = process_id(); }, [] { forking_process_ = 0; }, start_over_once);
  }

  /// Whether this thread is running the fork handlers.
  static bool is_forking() { return forking_process_ != 0; }

  /// Call it on entering the module.
  static void catch_up() {
    if (is_forking() && forking_process_ != process_id()) [[unlikely]] {
      start_over_once();
    }
  }

 private:
  [[gnu::noinline]] static void start_over_once() {
    if (is_forking()) {
      forking_process_ = 0;
      StartOver();
    }
  }

  KERNLAP_FAST_THREAD_LOCAL static inline std::int64_t forking_process_ = 0;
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

}  // namespace kernlap::platform
