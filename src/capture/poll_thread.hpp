// The thread on which an agent asks its driver for the work that has ended while the program was
// doing something else.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "base/thread.hpp"
#include "capture/shield.hpp"

namespace kernlap::capture {

/// Calls `TakeTurn` every 50 ms, until it returns false or the thread is stopped. All its state is
/// static and has no destructor, so it may be used while the process exits.
template <bool (*TakeTurn)()>
class PollThread {
 public:
  /// Starts a thread that takes none of the program's signals, unless stop() was called. It may be
  /// called again once `TakeTurn` has decided to return false.
  static void start(const char* name) {
    if (!is_stopped_) {
      without_throwing([name] { base::start_background_thread(name, run); });
    }
  }

  /// Makes the thread take its next turn now.
  static void wake() {
    ++wakeups_;
    base::wake_all(wakeups_);
  }

  /// No turn begins after this, ever. Returns false if it had been called before.
  static bool stop() { return !is_stopped_.exchange(true); }
  static bool is_stopped() { return is_stopped_; }

  /// Waits for the end of a turn that is under way. The driver may hang, so it gives up after
  /// about a second, and returns false.
  static bool wait_for_turn_to_end() {
    for (int waited = 0; turns_under_way_ != 0 && waited < 10'000; ++waited) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return turns_under_way_ == 0;
  }

  /// For a forked child, which does not have the thread.
  static void forget_after_fork() { turns_under_way_ = 0; }

 private:
  static void run() {
    std::uint32_t wakeups_seen = 0;
    for (bool goes_on = true; goes_on;) {
      base::wait_on(wakeups_, wakeups_seen, std::chrono::milliseconds(50));
      wakeups_seen = wakeups_;
      // The turn is counted first, so that whoever stops the thread either sees it or prevents it.
      ++turns_under_way_;
      goes_on = !is_stopped_ && TakeTurn();
      --turns_under_way_;
    }
  }

  static inline constinit std::atomic<bool> is_stopped_ = false;
  /// A count, because a thread that is ending may overlap with its successor.
  static inline constinit std::atomic<int> turns_under_way_ = 0;
  static inline constinit std::atomic<std::uint32_t> wakeups_ = 0;
};

}  // namespace kernlap::capture
