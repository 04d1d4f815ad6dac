// Asks CUPTI for its buffers. Left to itself, it hands over only those that are full.
#include <cstdlib>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/watchdog.hpp"
#include "base/process.hpp"
#include "capture/poll_thread.hpp"

namespace kernlap::cuda_agent {
namespace {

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

/// One turn of the flush thread.
bool flush_regularly() {
  if (watchdog::has_ended()) {
    return false;
  }
  capture::without_throwing([] {
    describe_devices();
    flush_cupti(0);
    if (!watchdog::has_ended()) {
      watchdog::check();
    }
  });
  return true;
}
/// It is stopped at the exit, and in a forked child: that cannot use CUDA, and its copy of the
/// buffers is its parent's to report.
using FlushThread = capture::PollThread<flush_regularly>;

void flush_at_exit() {
  if (!FlushThread::stop()) {
    return;
  }
  capture::unnoticed([] {
    FlushThread::wait_for_turn_to_end();
    describe_devices();
    flush_cupti(0);
    is_exiting = true;
    const Ticks flush_tick = record::now();
    flush_cupti(cupti::forced_flush);
    watchdog::check_at_exit(flush_tick);
  });
}

}  // namespace

void start_flushing() {
  base::on_fork(nullptr, nullptr, [] { FlushThread::stop(); });
  std::atexit(flush_at_exit);
  FlushThread::start("kernlap-flush");
}

void wake_flush_thread() {
  FlushThread::wake();
}

void flush_finished_buffers() {
  if (!FlushThread::is_stopped()) {
    flush_cupti(0);
  }
}

void flush_on_request(Ticks from, Ticks to) {
  if (FlushThread::is_stopped() || watchdog::has_ended()) {
    return;
  }
  const Ticks begin_tick = record::now();
  // Waiting for a context would spoil a capture that is under way in it.
  const bool waits = from < to && !is_capturing_a_graph();
  if (waits) {
    wait_for_all_contexts();
    watchdog::note_full_wait(begin_tick);
  }
  describe_devices();
  flush_cupti(0);
  // The flush thread may have taken a buffer, and be reading it still.
  FlushThread::wait_for_turn_to_end();
  // A recording that ends now must learn of a second client now.
  if (!watchdog::has_ended() && !measure_clock_offset()) {
    watchdog::end_for_other_client();
  }
}

}  // namespace kernlap::cuda_agent
