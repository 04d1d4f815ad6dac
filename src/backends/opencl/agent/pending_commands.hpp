// The commands of one queue whose timestamps are still to be read. Reading them is a "harvest".
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "backends/opencl/agent/layer.hpp"
#include "capture/spin_lock.hpp"
#include "record/records.hpp"

namespace kernlap::opencl_agent {

/// A command whose stamps are still to be read. The layer holds one reference to its event.
struct Pending {
  cl_event event;
  Ticks begin;  ///< the tick of its enqueue call
  CallId id;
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
  /// before this id.
  std::span<const cl_event> ended;
  CallId ended_before = 0;
};

struct HarvestResult {
  Ticks observed = no_ticks;     ///< a tick not before the end of any command recorded, if any was
  bool awaits_callback = false;  ///< a command that has ended was left, as its callback is due
};

/// Nothing here waits for the device, except wait_for().
class PendingCommands {
 public:
  /// The commands get ids that count up from `first_id`.
  explicit PendingCommands(CallId first_id) : pushed_(first_id), harvested_(first_id) {}

  /// Read before the driver's enqueue call, for push().
  [[nodiscard]] std::uint32_t turn() const {
    return in_order_count_.load(std::memory_order_acquire);
  }
  /// The id that the next command gets.
  [[nodiscard]] CallId next_id() const { return pushed_.load(std::memory_order_relaxed); }

  /// What the caller of push() has to do next.
  struct Duties {
    bool must_list = false;  ///< the queue is not on the poller's list
    bool must_harvest = false;
  };

  /// Adds a command whose `in_order` says whether its queue runs in order. It gives the command an
  /// id, and calls `announce` with that id before any harvest can see the command.
  template <class Announce>
  Duties push(std::uint32_t turn, Pending command, Announce announce) {
    const std::lock_guard lock(inbox_lock_);
    // Where two threads' calls overlapped, only the driver knows which came first.
    const std::uint32_t in_order_count = in_order_count_.load(std::memory_order_relaxed);
    const bool in_order = command.in_order && turn == in_order_count;
    const CallId id = pushed_.load(std::memory_order_relaxed);
    inbox_.emplace_back(command.event, command.begin, id, in_order, command.has_stamps, false);
    inbox_is_mixed_ |= !in_order;
    announce(id);
    pushed_.store(id + 1, std::memory_order_relaxed);
    in_order_count_.store(in_order_count + (in_order ? 1 : 0), std::memory_order_release);
    return {!std::exchange(is_listed_, true), id % 64 == 63 && has_long_backlog()};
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
  void wait_for(Ticks from, Ticks to);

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
  std::atomic<CallId> pushed_;  ///< the first id, plus the number of commands that were pushed
  std::atomic<std::uint32_t> in_order_count_ = 0;
  std::atomic<bool> backlog_is_served_ = false;  ///< by an enqueue, since the timer last came by

  capture::SpinLock harvest_lock_;  // guards what follows; held while the driver is asked
  std::atomic<CallId> harvested_;   ///< the first id, plus the number that were harvested
  std::vector<Pending> taken_;
  std::vector<Pending> ordered_;
  std::size_t first_ordered_ = 0;
  std::deque<Pending> unordered_;
  std::uint32_t harvest_count_ = 0;
};

}  // namespace kernlap::opencl_agent
