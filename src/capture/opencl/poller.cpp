#include "capture/opencl/poller.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "platform/thread.hpp"

namespace kernlap::opencl_agent {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<bool> is_stopped = false;
constinit std::atomic<bool> is_in_driver = false;
constinit std::atomic<bool> exit_is_handled = false;

void for_each_queue(auto visit) {
  for (Queue* queue = newest_queue; queue != nullptr; queue = queue->older) {
    visit(queue->pending);
  }
}

bool all_are_empty() {
  bool empty = true;
  for_each_queue([&](PendingCommands& pending) { empty = pending.surely_empty() && empty; });
  return empty;
}

void poll() {
  for (int idle_rounds = 0;;) {
    std::this_thread::sleep_for(50ms);
    is_in_driver = true;
    if (is_stopped) {
      is_in_driver = false;
      return;
    }
    idle_rounds = all_are_empty() ? idle_rounds + 1 : 0;
    for_each_queue([](PendingCommands& pending) { pending.harvest(Occasion::timer); });
    is_in_driver = false;
    if (idle_rounds == 20) {
      // A command pushed just now saw the flag still set, and started no other thread.
      poller_is_running = false;
      if (all_are_empty() || poller_is_running.exchange(true)) {
        return;
      }
    }
  }
}

}  // namespace

void start_poller() {
  // If the thread cannot be had, the flag stays set: the program's own calls still harvest.
  if (!poller_is_running.exchange(true) && !is_stopped) {
    platform::start_background_thread("kernlap-poll", poll);
  }
}

std::int64_t harvest_after_wait(Queue& queue, Occasion occasion, std::span<const cl_event> ended) {
  std::int64_t observed = queue.pending.harvest(occasion, ended);
  if (queue.has_wait_lists.load(std::memory_order_relaxed)) {
    for_each_queue([&](PendingCommands& other) {
      if (&other != &queue.pending) {
        observed = std::max(observed, other.harvest(std::min(occasion, Occasion::wait)));
      }
    });
  }
  return observed;
}

void harvest_every_queue(std::int64_t from, std::int64_t to) {
  for_each_queue([&](PendingCommands& pending) {
    pending.wait_for(from, to);
    pending.harvest(Occasion::finish);
  });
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
  for (int waited = 0; is_in_driver && waited < 1000; ++waited) {
    std::this_thread::sleep_for(1ms);
  }
  if (!is_in_driver) {
    harvest_every_queue(0, 0);
  }
}

void forget_poller() {
  poller_is_running = false;
  is_in_driver = false;
}

}  // namespace kernlap::opencl_agent
