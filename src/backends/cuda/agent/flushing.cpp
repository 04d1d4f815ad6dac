// Asks CUPTI for its buffers. Left to itself, it hands over only those that are full.
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/watchdog.hpp"
#include "base/process.hpp"

namespace kernlap::cuda_agent {
namespace {

using namespace std::chrono_literals;

/// Set at the exit, and in a forked child: that cannot use CUDA, and its copy of the buffers is
/// its parent's to report.
constinit std::atomic<bool> has_stopped_flushing = false;
constinit std::atomic<bool> is_flush_thread_busy = false;
constinit std::atomic<std::uint32_t> flush_thread_wakeups = 0;

void flush_cupti(std::uint32_t flags) {
  // A flush has deadlocked in CUPTI before it had asked for its first buffer.
  if (watchdog::has_ended() || !watchdog::has_lent_a_buffer()) {
    return;
  }
  // An error in the background can come back as the result of the next call. If it was fatal,
  // CUPTI has shut itself down, and refuses a second flush too.
  if (const cupti::Result result = api.flush(flags); result != cupti::Result::success) {
    if (watchdog::has_ended() || api.flush(flags) != cupti::Result::success) {
      watchdog::end_for_error(result, nullptr);
    } else {
      watchdog::warn_of_error(result, nullptr);
    }
  }
}

void flush_regularly() {
  std::uint32_t wakeups = 0;
  for (bool goes_on = true; goes_on;) {
    base::wait_on(flush_thread_wakeups, wakeups, 50ms);
    wakeups = flush_thread_wakeups;
    is_flush_thread_busy = true;
    goes_on = !has_stopped_flushing && !watchdog::has_ended();
    if (goes_on) {
      run_unnoticed([] {
        describe_devices();
        flush_cupti(0);
        if (!watchdog::has_ended()) {
          watchdog::check();
        }
      });
    }
    is_flush_thread_busy = false;
  }
}

/// The flush thread may have taken a buffer, and be reading it still.
void wait_for_flush_thread() {
  for (int waited = 0; is_flush_thread_busy && waited < 10'000; ++waited) {
    std::this_thread::sleep_for(100us);
  }
}

void flush_at_exit() {
  if (has_stopped_flushing.exchange(true)) {
    return;
  }
  run_unnoticed([] {
    wait_for_flush_thread();
    describe_devices();
    flush_cupti(0);
    is_exiting = true;
    const std::int64_t flush_tick = record::now();
    flush_cupti(cupti::forced_flush);
    watchdog::check_at_exit(flush_tick);
  });
}

}  // namespace

void start_flushing() {
  base::on_fork(nullptr, nullptr, [] { has_stopped_flushing = true; });
  std::atexit(flush_at_exit);
  base::start_background_thread("kernlap-flush", flush_regularly);
}

void wake_flush_thread() {
  ++flush_thread_wakeups;
  base::wake_all(flush_thread_wakeups);
}

void flush_finished_buffers() {
  if (!has_stopped_flushing) {
    flush_cupti(0);
  }
}

void flush_on_request(std::int64_t from, std::int64_t to) {
  if (has_stopped_flushing || watchdog::has_ended()) {
    return;
  }
  const std::int64_t begin_tick = record::now();
  // Waiting for a context would spoil a capture that is under way in it.
  const bool waits = from < to && !is_capturing_a_graph();
  if (waits) {
    wait_for_all_contexts();
    watchdog::note_full_wait(begin_tick);
  }
  describe_devices();
  flush_cupti(0);
  wait_for_flush_thread();
  // A recording that ends now must learn of a second client now.
  if (!watchdog::has_ended() && !measure_clock_offset()) {
    watchdog::end_for_other_client();
  }
}

}  // namespace kernlap::cuda_agent
