#include "backends/opencl/agent/poller.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "backends/opencl/agent/callbacks.hpp"
#include "base/clock.hpp"
#include "base/undisturbed.hpp"
#include "capture/poll_thread.hpp"

namespace kernlap::opencl_agent {
namespace {

constinit std::atomic<bool> exit_is_handled = false;

// A program may make a million queues, so only those with pending commands are ever gone through.
constinit capture::SpinLock busy_lock;  // guards these two, and Queue::next_busy
constinit Queue* first_busy = nullptr;
constinit bool poller_is_running = false;

/// The queues that have pending commands. Those that have none any more leave the list.
std::vector<Queue*> busy_queues() {
  std::vector<Queue*> busy;
  capture::without_throwing([&] {
    const std::lock_guard lock(busy_lock);
    for (Queue** link = &first_busy; *link != nullptr;) {
      if (Queue* queue = *link; queue->pending.unlist_if_empty()) {
        *link = queue->next_busy;
      } else {
        busy.push_back(queue);
        link = &queue->next_busy;
      }
    }
  });
  return busy;
}

/// After true, the next queue that is listed starts a new thread.
bool retire_if_none_is_busy() {
  const std::lock_guard lock(busy_lock);
  poller_is_running = first_busy != nullptr;
  return !poller_is_running;
}

/// One turn of the thread. It retires after a second without pending commands.
bool poll_busy_queues() {
  constexpr int idle_turns_before_retiring = 20;
  static constinit thread_local int idle_turns = 0;
  const std::vector<Queue*> busy = busy_queues();
  for (Queue* queue : busy) {
    queue->pending.harvest({Occasion::timer});
  }
  idle_turns = busy.empty() ? idle_turns + 1 : 0;
  return idle_turns < idle_turns_before_retiring || !retire_if_none_is_busy();
}
using Poller = capture::PollThread<poll_busy_queues>;

/// A wait may return a moment before the driver runs the callbacks of what was waited for, and
/// those events may not be asked about until then. This gives the callbacks that moment, so that
/// the times survive an abrupt end. A driver that is always slower is soon not waited for.
[[gnu::noinline]] Ticks harvest_after_callbacks(Queue& queue, const HarvestPlan& plan) {
  constexpr int most_misses = 8;
  static constinit std::atomic<int> misses = 0;
  const bool is_request = plan.occasion == Occasion::request;
  if (thread_context != ThreadContext::program || (misses >= most_misses && !is_request)) {
    return no_ticks;
  }
  const std::int64_t deadline_ns = base::monotonic_ns() + (is_request ? 50'000'000 : 2'000'000);
  Ticks observed = no_ticks;
  while (base::monotonic_ns() < deadline_ns) {
    std::this_thread::yield();
    const HarvestResult result = queue.pending.harvest(plan);
    observed = std::max(observed, result.observed);
    if (!result.awaits_callback) {
      return observed;
    }
  }
  ++misses;
  return observed;
}

Ticks harvest_one_queue(Queue& queue, const HarvestPlan& plan) {
  const HarvestResult result = queue.pending.harvest(plan);
  return result.awaits_callback ? std::max(result.observed, harvest_after_callbacks(queue, plan))
                                : result.observed;
}

[[gnu::noinline]] Ticks harvest_other_queues(const Queue& waited_for, Occasion occasion) {
  Ticks observed = no_ticks;
  for (Queue* other : busy_queues()) {
    if (other != &waited_for) {
      const Occasion for_other = occasion == Occasion::failure ? occasion : Occasion::wait;
      observed = std::max(observed, other->pending.harvest({for_other}).observed);
    }
  }
  return observed;
}

}  // namespace

[[gnu::noinline]] void list_busy_queue(Queue& queue) {
  bool must_start = false;
  {
    const std::lock_guard lock(busy_lock);
    queue.next_busy = std::exchange(first_busy, &queue);
    must_start = !std::exchange(poller_is_running, true);
  }
  // If the thread cannot be had, the flag stays set: the program's own calls still harvest.
  if (must_start) {
    Poller::start("kernlap-poll");
  }
}

Ticks harvest_after_wait(Queue& queue, const HarvestPlan& plan) {
  const Ticks observed = harvest_one_queue(queue, plan);
  if (queue.has_wait_lists.load(std::memory_order_relaxed) ||
      all_queues_may_depend.load(std::memory_order_relaxed)) {
    return std::max(observed, harvest_other_queues(queue, plan.occasion));
  }
  return observed;
}

void harvest_what_has_ended() {
  for (Queue* queue : busy_queues()) {
    queue->pending.harvest({Occasion::wait});
  }
}

void harvest_every_queue(Ticks from, Ticks to) {
  const base::UndisturbedScope undisturbed;
  LayerForkWatch::catch_up();
  for (Queue* queue : busy_queues()) {
    queue->pending.wait_for(from, to);
    harvest_one_queue(*queue, {Occasion::request});
  }
}

void drain_at_exit() {
  if (!exit_is_handled.exchange(true)) {
    std::atexit(stop_polling);
  }
}

void leave_exit_to_loader() {
  exit_is_handled = true;
}

void stop_polling() {
  if (!Poller::stop()) {
    return;
  }
  const base::UndisturbedScope undisturbed;
  if (Poller::wait_for_turn_to_end()) {
    harvest_every_queue(no_ticks, no_ticks);
  }
}

void forget_poller() {
  busy_lock.unlock();
  first_busy = nullptr;
  poller_is_running = false;
  Poller::forget_after_fork();
}

}  // namespace kernlap::opencl_agent
