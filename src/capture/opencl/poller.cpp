#include "capture/opencl/poller.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "capture/opencl/callbacks.hpp"
#include "platform/clock.hpp"
#include "platform/thread.hpp"
#include "platform/undisturbed.hpp"

namespace kernlap::opencl_agent {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<bool> is_stopped = false;
constinit std::atomic<bool> is_in_driver = false;
constinit std::atomic<bool> exit_is_handled = false;

// A program may make a million queues, so only those with pending commands are ever gone through.
constinit capture::SpinLock busy_lock;  // guards these two, and Queue::next_busy
constinit Queue* first_busy = nullptr;
constinit bool poller_is_running = false;

/// The queues that have pending commands. Those that have none any more leave the list.
std::vector<Queue*> busy_queues() {
  std::vector<Queue*> busy;
  quietly([&] {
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

void poll() {
  constexpr int idle_rounds_before_retiring = 20;
  for (int idle_rounds = 0;;) {
    std::this_thread::sleep_for(50ms);
    is_in_driver = true;
    if (is_stopped) {
      is_in_driver = false;
      return;
    }
    const std::vector<Queue*> busy = busy_queues();
    for (Queue* queue : busy) {
      queue->pending.harvest({Occasion::timer});
    }
    is_in_driver = false;
    idle_rounds = busy.empty() ? idle_rounds + 1 : 0;
    if (idle_rounds >= idle_rounds_before_retiring && retire_if_none_is_busy()) {
      return;
    }
  }
}

/// A wait may return a moment before the driver runs the callbacks of what was waited for, and
/// those events may not be asked about until then. This gives the callbacks that moment, so that
/// the times survive an abrupt end. A driver that is always slower is soon not waited for.
[[gnu::noinline]] std::int64_t harvest_after_callbacks(Queue& queue, const HarvestPlan& plan) {
  constexpr int most_misses = 8;
  static constinit std::atomic<int> misses = 0;
  const bool is_request = plan.occasion == Occasion::request;
  if (thread_context != ThreadContext::program || (misses >= most_misses && !is_request)) {
    return 0;
  }
  const std::int64_t deadline_ns = platform::monotonic_ns() + (is_request ? 50'000'000 : 2'000'000);
  std::int64_t observed = 0;
  while (platform::monotonic_ns() < deadline_ns) {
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

std::int64_t harvest_one_queue(Queue& queue, const HarvestPlan& plan) {
  const HarvestResult result = queue.pending.harvest(plan);
  return result.awaits_callback ? std::max(result.observed, harvest_after_callbacks(queue, plan))
                                : result.observed;
}

[[gnu::noinline]] std::int64_t harvest_other_queues(const Queue& waited_for, Occasion occasion) {
  std::int64_t observed = 0;
  for (Queue* other : busy_queues()) {
    if (other != &waited_for) {
      const Occasion for_other = occasion == Occasion::failure ? occasion : Occasion::wait;
      observed = std::max(observed, other->pending.harvest({for_other}).observed);
    }
  }
  return observed;
}

}  // namespace

void list_busy_queue(Queue& queue) {
  bool must_start = false;
  {
    const std::lock_guard lock(busy_lock);
    queue.next_busy = std::exchange(first_busy, &queue);
    must_start = !std::exchange(poller_is_running, true);
  }
  // If the thread cannot be had, the flag stays set: the program's own calls still harvest.
  if (must_start && !is_stopped) {
    quietly([] { platform::start_background_thread("kernlap-poll", poll); });
  }
}

std::int64_t harvest_after_wait(Queue& queue, const HarvestPlan& plan) {
  const std::int64_t observed = harvest_one_queue(queue, plan);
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

void harvest_every_queue(std::int64_t from, std::int64_t to) {
  const platform::UndisturbedScope undisturbed;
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
  if (is_stopped.exchange(true)) {
    return;
  }
  const platform::UndisturbedScope undisturbed;
  for (int waited = 0; is_in_driver && waited < 1000; ++waited) {
    std::this_thread::sleep_for(1ms);
  }
  if (!is_in_driver) {
    harvest_every_queue(0, 0);
  }
}

void forget_poller() {
  busy_lock.unlock();
  first_busy = nullptr;
  poller_is_running = false;
  is_in_driver = false;
}

}  // namespace kernlap::opencl_agent
