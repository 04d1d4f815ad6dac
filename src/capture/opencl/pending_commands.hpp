// The commands of one queue whose timestamps are still to be read. Reading them is a "harvest".
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "capture/opencl/layer.hpp"
#include "capture/spin_lock.hpp"
#include "record/records.hpp"

namespace kernlap::opencl_agent {

/// A command whose stamps are still to be read. The layer holds one reference to its event.
struct Pending {
  cl_event event;
  std::int64_t begin;  ///< the tick of its enqueue call
  record::Id queue;
  std::uint32_t sequence;
  bool in_order;    ///< it ends after every earlier one that is in order
  bool has_stamps;  ///< false where the event is known not to span the work
  bool has_ended;   ///< known without asking the driver
};

/// Why stamps are looked for. It decides how hard.
enum class Occasion {
  backlog,  ///< inside an enqueue, to keep the memory flat; it gives way to another thread
  timer,    ///< on the poller's thread
  wait,     ///< the program has learned that some commands have ended
  failure,  ///< the program has learned that one has ended in an error
  finish,   ///< the program may have learned that all have ended
  request,  ///< the process is ending, or the user asks for results
};

struct HarvestPlan {
  Occasion occasion;
  /// What the program has learned: these events have ended, and so have the queue's commands
  /// before this sequence number.
  std::span<const cl_event> ended;
  std::optional<std::uint32_t> ended_before;
};

struct HarvestResult {
  std::int64_t observed = 0;  ///< a tick not before the end of any command recorded; 0 if none was
  bool awaits_callback = false;  ///< a command that has ended was left, as its callback is due
};

/// Nothing here waits for the device, except wait_for().
class PendingCommands {
 public:
  /// Read before the driver's enqueue call, for push().
  [[nodiscard]] std::uint32_t turn() const {
    return in_order_count_.load(std::memory_order_acquire);
  }
  /// The number that the next command gets.
  [[nodiscard]] std::uint32_t next_sequence() const {
    return pushed_.load(std::memory_order_relaxed);
  }

  /// What the caller of push() has to do next.
  struct Duties {
    bool must_list = false;  ///< the queue is not on the poller's list
    bool must_harvest = false;
  };

  /// Numbers a new command, and lets `fill` complete it before any harvest can see it.
  template <class Fill>
  Duties push(std::uint32_t turn, bool queue_is_in_order, Fill fill) {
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
    return {!std::exchange(is_listed_, true), sequence % 64 == 63 && has_long_backlog()};
  }

  [[nodiscard]] bool empty() const {
    return pushed_.load(std::memory_order_relaxed) == harvested_.load(std::memory_order_acquire);
  }
  /// For the poller's list. After true, the next push() asks for the queue to be listed again.
  bool unlist_if_empty();

  /// Records the commands that have ended, and lets their events go.
  HarvestResult harvest(const HarvestPlan& plan);

  /// Whether the layer holds a reference to the event.
  bool holds(cl_event event);
  /// Blocks until the commands enqueued between two ticks have ended. Only at the user's request.
  void wait_for(std::int64_t from, std::int64_t to);

  /// In a forked child, where the commands are the parent's to record.
  void forget_after_fork();

 private:
  class Harvest;

  [[nodiscard]] bool has_long_backlog() const {
    return pushed_.load(std::memory_order_relaxed) - harvested_.load(std::memory_order_relaxed) >=
           1024;
  }
  bool lock_for(Occasion occasion);
  std::size_t take_inbox();
  void take_ordered(Harvest& harvest, const HarvestPlan& plan);
  std::size_t count_ended_behind_first(const Harvest& harvest, const HarvestPlan& plan);
  void take_named(Harvest& harvest, std::span<const cl_event> ended);
  void scan_unordered(Harvest& harvest, std::size_t most_unfinished);

  capture::SpinLock inbox_lock_;
  std::vector<Pending> inbox_;
  bool inbox_is_mixed_ = false;  ///< it holds a command that is not in order
  bool is_listed_ = false;
  std::atomic<std::uint32_t> pushed_ = 0;
  std::atomic<std::uint32_t> in_order_count_ = 0;
  std::atomic<bool> backlog_is_served_ = false;  ///< by an enqueue, since the timer last came by

  capture::SpinLock harvest_lock_;  // guards what follows; held while the driver is asked
  std::atomic<std::uint32_t> harvested_ = 0;
  std::vector<Pending> taken_;
  std::vector<Pending> ordered_;
  std::size_t first_ordered_ = 0;
  std::deque<Pending> unordered_;
  std::uint32_t harvest_count_ = 0;
};

}  // namespace kernlap::opencl_agent
