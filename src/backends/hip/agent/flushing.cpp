// Fetches the outstanding records when the library asks for them. The runtime reports a command
// only once something has waited for it, and even then a little later, from a thread of its own.
#include <chrono>
#include <mutex>
#include <thread>

#include "backends/hip/agent/agent.hpp"

namespace kernlap::hip_agent {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<bool> is_flushing_stopped = false;

/// The waits run on a thread of the agent's, as the last error and the current device belong to the
/// calling thread. It has done as many as were asked for when the two counts are equal.
constinit std::atomic<std::uint32_t> waits_asked = 0;
constinit std::atomic<std::uint32_t> waits_done = 0;

void wait_for_used_devices() {
  for (const HipLibrary& library : libraries) {
    const std::uint64_t used = library.used_devices;
    if (used == 0 || library.slot.holder() != HookSlot::Holder::kernlap) {
      continue;
    }
    for (int device = 0; device < 64; ++device) {
      if ((used >> device & 1) != 0 && library.api.set_device(device) == 0) {
        library.api.wait_for_device();
      }
    }
  }
}

[[noreturn]] void serve_waits() {
  hide_calls_of_this_thread();
  for (;;) {
    if (const std::uint32_t asked = waits_asked; asked == waits_done) {
      base::wait_on(waits_asked, asked, 1h);
    } else {
      wait_for_used_devices();
      waits_done = asked;
      base::wake_all(waits_done);
    }
  }
}

void have_devices_waited_for() {
  static const bool has_thread = base::start_background_thread("kernlap-flush", serve_waits);
  const std::uint32_t asked = ++waits_asked;
  base::wake_all(waits_asked);
  while (has_thread && waits_done != asked) {
    base::wait_on(waits_done, asked - 1, 1s);
  }
}

/// Returns once `is_complete` holds, or no record has come for `patience`. Other threads may keep
/// the records coming, so it stays for ten times that at most.
void wait_for_records(std::chrono::nanoseconds patience, auto is_complete) {
  std::uint64_t seen = 0;
  std::int64_t seen_at_ns = base::monotonic_ns();
  const std::int64_t deadline_ns = seen_at_ns + (10 * patience.count());
  while (!is_complete() &&
         base::monotonic_ns() < std::min(seen_at_ns + patience.count(), deadline_ns)) {
    std::this_thread::sleep_for(20us);
    if (const std::uint64_t count = records_of_launches + other_records; count != seen) {
      seen = count;
      seen_at_ns = base::monotonic_ns();
    }
  }
}

/// Without `waits_for_devices`, it only lets the records arrive that are on their way.
void fetch_outstanding_records(bool waits_for_devices) {
  static constinit std::mutex mutex;
  static constinit std::uint64_t other_commands_before = 0;
  /// Launches whose records never came, for example because the recording ended first.
  static constinit std::uint64_t launches_given_up = 0;
  const std::lock_guard lock(mutex);

  const Tally made = sum_up_threads();
  const auto has_all_launches = [&] {
    return records_of_launches + launches_given_up >= made.launches;
  };
  const bool has_other_commands = other_commands_before != made.other_commands;
  if (has_all_launches() && !has_other_commands) {
    return;
  }
  if (waits_for_devices) {
    have_devices_waited_for();
    wait_for_records(1s, has_all_launches);
    launches_given_up = made.launches - std::min(made.launches, records_of_launches.load());
    other_commands_before = made.other_commands;
  }
  wait_for_records(5ms, [&] { return has_all_launches() && !has_other_commands; });
}

}  // namespace

void flush_on_request(Ticks from, Ticks to) {
  capture::unnoticed([&] {
    if (is_flushing_stopped) {
      return;
    }
    check_hooks();
    // Waiting for a device would spoil a capture that is under way.
    fetch_outstanding_records(from < to && !is_capturing_a_graph());
  });
}

void stop_flushing() {
  is_flushing_stopped = true;
}

}  // namespace kernlap::hip_agent
