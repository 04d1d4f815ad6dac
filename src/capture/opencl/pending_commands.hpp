#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "capture/opencl/layer.hpp"
#include "record/records.hpp"

namespace kernlap::opencl_agent {

/// For the few instructions between two threads that share a queue.
class SpinLock {
 public:
  bool try_lock() { return !taken_.exchange(true, std::memory_order_acquire); }
  void lock() {
    for (int attempt = 0; !try_lock(); ++attempt) {
      if (attempt > 200) {  // its holder may have a lower priority, so yielding is not enough
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      } else if (attempt > 20) {
        std::this_thread::yield();
      }
    }
  }
  void unlock() { taken_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> taken_ = false;
};

/// A command whose stamps are still to be read. The layer holds one reference to its event.
struct Pending {
  cl_event event;
  std::int64_t begin;  ///< the tick of its enqueue call
  record::Id queue;
  std::uint32_t sequence;
  bool in_order;    ///< it ends after every earlier one that is in order
  bool has_stamps;  ///< false where the event is known not to span the work
};

/// Why stamps are looked for. It decides how hard.
enum class Occasion {
  enqueue,   ///< in passing: gives way to another thread
  timer,     ///< on the poller's thread
  callback,  ///< on a driver's thread, which must not be held up for long
  wait,      ///< the program has learned that some commands have ended
  finish,    ///< the program has learned that all have
};

/// The commands of one queue that have not been seen to end. Nothing here waits for the device.
class PendingCommands {
 public:
  /// Read before the driver's enqueue call, for push().
  [[nodiscard]] std::uint32_t turn() const {
    return in_order_count_.load(std::memory_order_acquire);
  }

  /// Numbers a new command, and lets `fill` complete it before any harvest can see it. Returns
  /// whether a harvest is due.
  template <class Fill>
  bool push(std::uint32_t turn, bool queue_is_in_order, Fill fill) {
    const std::lock_guard lock(inbox_lock_);
    // Where two threads' calls overlapped, only the driver knows which came first.
    const std::uint32_t in_order_count = in_order_count_.load(std::memory_order_relaxed);
    const bool in_order = queue_is_in_order && turn == in_order_count;
    const std::uint32_t sequence = pushed_.load(std::memory_order_relaxed);
    Pending& command = inbox_.emplace_back();
    command.in_order = in_order;
    inbox_is_mixed_ |= !in_order;
    command.sequence = sequence;
    fill(command);
    pushed_.store(sequence + 1, std::memory_order_relaxed);
    in_order_count_.store(in_order_count + (in_order ? 1 : 0), std::memory_order_release);
    return sequence % 64 == 63;
  }

  [[nodiscard]] bool empty() const {
    return pushed_.load(std::memory_order_relaxed) == harvested_.load(std::memory_order_acquire);
  }
  /// Like empty(), but ordered against a push on another thread.
  bool surely_empty();

  /// Records the commands that have ended, among them `ended`, and lets their events go. Returns a
  /// tick that is not before any of their ends; 0 if it recorded none.
  std::int64_t harvest(Occasion occasion, std::span<const cl_event> ended = {});

  /// Whether the layer holds a reference to the event.
  bool holds(cl_event event);
  /// Blocks until the commands enqueued between two ticks have ended. Only at the user's request.
  void wait_for(std::int64_t from, std::int64_t to);

 private:
  class Harvest;

  bool lock_for(Occasion occasion);
  std::size_t take_inbox();
  void take_named(Harvest& harvest, std::span<const cl_event> ended);
  void scan_unordered(Harvest& harvest, std::size_t patience);

  SpinLock inbox_lock_;
  std::vector<Pending> inbox_;
  bool inbox_is_mixed_ = false;  ///< it holds a command that is not in order
  std::atomic<std::uint32_t> pushed_ = 0;
  std::atomic<std::uint32_t> in_order_count_ = 0;

  SpinLock harvest_lock_;  // guards what follows; held while the driver is asked
  std::atomic<std::uint32_t> harvested_ = 0;
  std::vector<Pending> taken_;
  std::vector<Pending> ordered_;
  std::size_t first_ordered_ = 0;
  std::deque<Pending> unordered_;
  std::uint32_t harvest_count_ = 0;
};

}  // namespace kernlap::opencl_agent
