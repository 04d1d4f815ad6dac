#include "backends/vulkan/agent/live_devices.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "backends/vulkan/agent/harvest.hpp"
#include "backends/vulkan/names.hpp"
#include "base/clock.hpp"
#include "base/fork_watch.hpp"
#include "capture/poll_thread.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// Guards the list and devices_by_key, and keeps a device alive while the list is gone through.
constinit capture::SpinLock list_lock;
/// It is never freed, so it may be used while the process exits.
constinit std::vector<Device*>* live_devices = nullptr;
constinit std::atomic<bool> is_polling = false;

bool poll_devices() {
  const std::lock_guard guard(list_lock);
  for (Device* device : *live_devices) {
    harvest(*device);
  }
  if (live_devices->empty()) {
    is_polling = false;
  }
  return !live_devices->empty();
}
using Poller = capture::PollThread<poll_devices>;

/// A forked child cannot use its parent's devices, and must not record their work a second time.
void forget_devices() {
  list_lock.unlock();
  live_devices->clear();
  is_polling = false;
  Poller::forget_after_fork();
}
using LayerForkWatch = base::ForkWatch<forget_devices>;

void harvest_at_exit() {
  Poller::stop();
  if (Poller::wait_for_turn_to_end()) {
    harvest_every_device();
  }
}

bool any_device_has_pending(record::Ticks from, record::Ticks to) {
  const std::lock_guard guard(list_lock);
  return std::ranges::any_of(
      *live_devices, [&](Device* device) { return has_pending_between(*device, from, to); });
}

void flush(record::Ticks from, record::Ticks to) {
  const base::UndisturbedScope undisturbed;
  // Work may wait for a semaphore that this very thread signals later, so the wait has an end.
  constexpr std::int64_t longest_wait_ns = 10'000'000'000;
  const std::int64_t deadline_ns = base::monotonic_ns() + longest_wait_ns;
  harvest_every_device();
  while (to != record::no_ticks && any_device_has_pending(from, to) &&
         base::monotonic_ns() < deadline_ns) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    harvest_every_device();
  }
}

}  // namespace

void set_up_live_devices() {
  live_devices = new std::vector<Device*>;
  LayerForkWatch::install();
  record::runtime->add_flusher(vulkan::backend_name, flush);
}

void add_live_device(Device& device) {
  const std::lock_guard guard(list_lock);
  devices_by_key.store(dispatch_key(device.handle), &device);
  live_devices->push_back(&device);
}

void remove_live_device(Device& device) {
  const std::lock_guard guard(list_lock);
  std::erase(*live_devices, &device);
}

void keep_polling() {
  if (is_polling.load(std::memory_order_relaxed) || is_polling.exchange(true)) {
    return;
  }
  const base::UndisturbedScope undisturbed;
  // The driver has set up its own exit handlers by now, so this one runs before them.
  [[maybe_unused]] static const int registered = std::atexit(harvest_at_exit);
  // If the thread cannot be had, the program's own calls still harvest.
  Poller::start("kernlap-vulkan");
}

void harvest_every_device() {
  LayerForkWatch::catch_up();
  const std::lock_guard guard(list_lock);
  for (Device* device : *live_devices) {
    harvest(*device);
  }
}

}  // namespace kernlap::vulkan_agent
