#include "backends/cuda/agent/watchdog.hpp"

#include <algorithm>
#include <atomic>

#include "backends/cuda/agent/agent.hpp"

namespace kernlap::cuda_agent::watchdog {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constinit std::atomic<bool> is_over = false;

// Written at each launch, with plain stores. Where threads race, a launch may go uncounted, which
// only makes the watchdog slower to act.
constinit std::atomic<Ticks> last_launch_tick = no_ticks;
constinit std::atomic<Ticks> last_kernel_tick = no_ticks;
constinit std::atomic<std::uint64_t> kernel_count = 0;
/// When the first launch after the return of the latest buffer was made.
constinit std::atomic<std::int64_t> first_open_launch_ns = 0;
/// When the latest kernel that is known to have ended was launched.
constinit std::atomic<Ticks> ended_kernel_tick = no_ticks;

constinit std::atomic<std::int64_t> buffers_lent = 0;
constinit std::atomic<Ticks> last_lent_tick = no_ticks;
constinit std::atomic<Ticks> last_return_tick = no_ticks;
constinit std::atomic<std::uint64_t> kernel_count_at_last_buffer = 0;
/// While buffers are lent, they may hold any command that ended after this time.
constinit std::atomic<std::int64_t> reported_until_ns = 0;

void raise_to(std::atomic<std::int64_t>& value, std::int64_t least) {
  std::int64_t seen = value;
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
}

/// The time from which commands may be missing, if no further buffer comes.
std::int64_t start_of_loss_ns() {
  if (buffers_lent > 0) {
    return reported_until_ns;
  }
  return last_launch_tick > last_return_tick ? first_open_launch_ns.load() : base::monotonic_ns();
}

void end_recording(const char* code, const std::string& cause) {
  record::warn_recording_ended(code,
                               "CUDA kernels and copies were not recorded from " +
                                   std::string(record::Notice::time_placeholder) + " on: " + cause,
                               start_of_loss_ns());
}

std::string describe_error(cupti::Result result, const char* message) {
  const bool has_message = message != nullptr && *message != '\0';
  return describe(result) + (has_message ? std::string(", \"") + message + '"' : "");
}

/// True if kernels have ended whose records can be in none of the agent's buffers.
bool are_records_going_elsewhere() {
  const auto room_in_records =
      static_cast<std::uint64_t>(buffers_lent) * (buffer_bytes / sizeof(cupti::KernelRecord));
  return ended_kernel_tick > std::max(last_lent_tick.load(), last_return_tick.load()) &&
         kernel_count - kernel_count_at_last_buffer > room_in_records;
}

}  // namespace

void note_launch(Ticks begin_tick, bool is_graph) {
  if (last_launch_tick.load(relaxed) <= last_return_tick.load(relaxed)) [[unlikely]] {
    first_open_launch_ns = base::monotonic_ns();
  }
  last_launch_tick.store(begin_tick, relaxed);
  // A graph may hold nothing that CUPTI reports, so it never ends a recording that is under way.
  if (!is_graph) {
    last_kernel_tick.store(begin_tick, relaxed);
    kernel_count.store(kernel_count.load(relaxed) + 1, relaxed);
  }
}

void forget_launches() {
  last_launch_tick = last_kernel_tick = ended_kernel_tick = no_ticks;
}

void note_full_wait(Ticks begin_tick) {
  if (const Ticks launch_tick = last_kernel_tick; launch_tick < begin_tick) {
    ended_kernel_tick = launch_tick;
  }
}

void note_buffer_lent() {
  if (buffers_lent++ == 0) {
    raise_to(reported_until_ns, base::monotonic_ns());
  }
  kernel_count_at_last_buffer = kernel_count.load();
  last_lent_tick = record::now();
}

void note_buffer_returned(std::int64_t latest_end_ns) {
  raise_to(reported_until_ns, std::min(latest_end_ns, base::monotonic_ns()));
  kernel_count_at_last_buffer = kernel_count.load();
  last_return_tick = record::now();
  --buffers_lent;
}

bool has_lent_a_buffer() {
  return last_lent_tick != no_ticks;
}

void check() {
  // A false alarm would cost the rest of the run, so the sign must last for several flushes.
  constexpr int flushes_to_be_sure = 6;
  static constinit int silent_flushes = 0;
  silent_flushes = are_records_going_elsewhere() ? silent_flushes + 1 : 0;
  if (silent_flushes >= flushes_to_be_sure || !measure_clock_offset()) {
    end_for_other_client();
  }
}

void check_at_exit(Ticks flush_tick) {
  // Another thread may have launched since the flush.
  const Ticks launch_tick = last_launch_tick;
  if (launch_tick > last_return_tick && launch_tick < flush_tick) {
    end_for_other_client();
  }
}

void end_for_other_client() {
  if (!is_over.exchange(true)) {
    end_recording(
        "cupti_taken",
        "CUPTI stopped reporting to kernlap. It serves one client at a time, and another, "
        "such as torch.profiler, seems to have taken it. Run without that client.");
  }
}

void end_for_error(cupti::Result result, const char* message) {
  if (!is_over.exchange(true)) {
    end_recording("cupti_stopped", "CUPTI gave up with " + describe_error(result, message) + '.');
  }
}

void warn_of_error(cupti::Result result, const char* message) {
  // A fault that repeats with ever new text must not fill the report.
  constexpr int most_warnings = 8;
  static constinit std::atomic<int> warnings = 0;
  if (warnings < most_warnings) {
    ++warnings;
    record::warn("cupti_error", "CUPTI reported " + describe_error(result, message) +
                                    ", and went on. Some CUDA records may be missing.");
  }
}

bool has_ended() {
  return is_over.load(relaxed);
}

std::string describe(cupti::Result result) {
  const char* name = nullptr;
  api.result_name(result, &name);
  return std::string(name != nullptr ? name : "an error") + " (" +
         std::to_string(static_cast<std::uint32_t>(result)) + ')';
}

}  // namespace kernlap::cuda_agent::watchdog
