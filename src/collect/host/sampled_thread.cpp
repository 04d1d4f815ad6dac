#include "collect/host/sampled_thread.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/clock.hpp"

namespace kernlap::collect {
namespace {

/// Empty if it cannot be read.
std::string read_again(const Descriptor& file) {
  std::array<char, 256> buffer{};
  const ssize_t bytes = pread(file.number(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

/// What a thread waits for in a system call, in the words of a report.
std::string_view reason_for_blocking(long system_call) {
  switch (system_call) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return "sleep";
    case SYS_futex:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_semop:
    case SYS_semtimedop:
      return "lock";
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_recvfrom:
    case SYS_recvmsg:
      return "read";
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_fsync:
    case SYS_fdatasync:
      return "write";
    case SYS_openat:
      return "open";
#if defined(SYS_poll)
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
      return "poll";
    case SYS_wait4:
    case SYS_waitid:
      return "child process";
    case SYS_ioctl:
      return "driver";
    default:
      return {};
  }
}

struct BlockedState {
  std::string_view reason;
  std::uint64_t stack_pointer = 0;
  std::uint64_t program_counter = 0;
};

/// The text holds the number of the system call and its six arguments, or else -1. The stack
/// pointer and the program counter follow.
BlockedState parse_blocked_state(const std::string& text) {
  std::vector<std::uint64_t> words;
  char* end = nullptr;
  for (const char* rest = text.c_str();; rest = end) {
    const std::uint64_t word = std::strtoull(rest, &end, 0);
    if (end == rest) {
      break;
    }
    words.push_back(word);
  }
  if (words.size() < 3) {
    return {};
  }
  // Python before 3.11 sleeps by selecting among no descriptors.
  const std::string_view reason = reason_for_blocking(static_cast<long>(words[0]));
  const bool is_sleep = reason == "poll" && words[1] == 0 && words[2] == 0;
  return {is_sleep ? "sleep" : reason, words[words.size() - 2], words.back()};
}

/// Python's frames stand for all that lies beyond the innermost frame of the interpreter.
SampledStack joined(NativeStack native, const SampledStack& python) {
  if (!python.empty()) {
    native.frames.resize(native.frames_inside_python);
    native.frames.insert(native.frames.end(), python.begin(), python.end());
  }
  return std::move(native.frames);
}

}  // namespace

SampledThread::SampledThread(std::int64_t pid, std::int64_t tid,
                             std::shared_ptr<SampledProcess> process, std::int64_t now_ns)
    : tid_(tid),
      folder_(fmt::format("/proc/{}/task/{}/", pid, tid)),
      process_(std::move(process)),
      state_file_(folder_ + "syscall"),
      schedule_file_(folder_ + "schedstat"),
      sampled_until_ns_(now_ns) {}

bool SampledThread::is_forbidden() const {
  // The kernel also refuses for a thread that is ending, but that has no memory any more.
  const std::string sizes = read_again(Descriptor(folder_ + "statm"));
  return !sizes.empty() && !sizes.starts_with('0');
}

/// The text changes whenever the thread runs. It is empty where the kernel keeps no such figures.
std::string SampledThread::read_schedule() const {
  const std::string text = read_again(schedule_file_);
  return text.starts_with("0 0 0") ? "" : text;
}

HostSample SampledThread::next_sample(std::int64_t at_ns, SampledStack stack) {
  // A sampler that was itself held up does not know what the thread did meanwhile.
  constexpr std::int64_t longest_sample_ns = 50'000'000;
  const std::int64_t begin_ns = std::max(sampled_until_ns_, at_ns - longest_sample_ns);
  sampled_until_ns_ = std::max(begin_ns, at_ns);
  return {.begin_ns = begin_ns, .end_ns = sampled_until_ns_, .stack = std::move(stack)};
}

void SampledThread::flush(std::vector<HostSample>& samples) {
  if (blocked_ && blocked_->begin_ns < blocked_->end_ns) {
    samples.push_back(*blocked_);
    blocked_->begin_ns = blocked_->end_ns;
  }
}

void SampledThread::pause(std::int64_t now_ns) {
  timer_.reset();
  blocked_.reset();
  sampled_usage_ = {};
  sampled_until_ns_ = now_ns;
}

bool SampledThread::look(std::vector<HostSample>& samples) {
  const std::int64_t now_ns = base::monotonic_ns();
  const std::string schedule = read_schedule();
  if (blocked_ && !schedule.empty() && schedule == schedule_when_blocked_) {
    // It has not run since the last look. A long wait still reaches the trace in pieces.
    constexpr std::int64_t longest_piece_ns = 100'000'000;
    blocked_->end_ns = sampled_until_ns_ = now_ns;
    if (now_ns - blocked_->begin_ns > longest_piece_ns) {
      flush(samples);
    }
    return true;
  }
  flush(samples);
  blocked_.reset();

  const std::string state = read_again(state_file_);
  if (state.empty()) {
    return false;
  }
  process_->look_again(now_ns);
  const std::vector<CpuTimer::Snapshot> snapshots =
      timer_ ? timer_->take_snapshots() : std::vector<CpuTimer::Snapshot>();
  if (state.starts_with("running")) {
    look_at_running(snapshots, samples);
  } else {
    if (!was_in_python_) {
      add_snapshots(snapshots, samples);
    }
    look_at_blocked(state, schedule, samples);
  }
  if (!timer_) {
    timer_.emplace(tid_, sample_period_ns);
  }
  pace_timer(schedule, now_ns);
  return true;
}

/// The kernel sets the timer anew each time that the thread wakes, which in a virtual machine takes
/// microseconds. For a thread that waits after every short command, it therefore mostly rests.
void SampledThread::pace_timer(const std::string& schedule, std::int64_t now_ns) {
  constexpr std::int64_t short_time_slice_ns = 100'000;
  constexpr std::uint32_t looks_for_one_with_timer = 16;
  const std::int64_t slices = std::strtoll(&schedule[schedule.rfind(' ') + 1], nullptr, 10);
  const std::int64_t new_slices = slices - std::exchange(time_slices_, slices);
  const std::int64_t passed_ns = now_ns - std::exchange(paced_ns_, now_ns);
  const bool wakes_often = new_slices > passed_ns / short_time_slice_ns;
  timer_->set_resting(wakes_often && ++looks_ % looks_for_one_with_timer != 0);
}

void SampledThread::look_at_blocked(const std::string& state, const std::string& schedule,
                                    std::vector<HostSample>& samples) {
  const std::int64_t now_ns = base::monotonic_ns();
  const BlockedState blocked = parse_blocked_state(state);
  if (blocked.program_counter == 0) {
    return;
  }
  // A thread that waits for a processor, or that has no timer, gives no snapshot. That time is no
  // part of the wait that follows it.
  if (seen_running_ns_ - sampled_until_ns_ > sample_period_ns) {
    samples.push_back(next_sample(seen_running_ns_, running_stack_));
  }
  const NativeStack native =
      walk_blocked(*process_, blocked.program_counter, blocked.stack_pointer);
  const SampledStack python = process_->python_stack(tid_);
  was_in_python_ = !python.empty();
  stack_pointer_ = blocked.stack_pointer;
  running_python_stack_.clear();
  running_stack_.clear();
  // If it has run while its stack was read, the stack may be a mixture of two.
  const bool is_torn =
      schedule.empty() ? read_again(state_file_) != state : read_schedule() != schedule;
  HostSample sample = next_sample(now_ns, is_torn ? SampledStack() : joined(native, python));
  sample.is_blocked = true;
  sample.blocked_in = blocked.reason;
  if (is_torn) {
    samples.push_back(std::move(sample));
  } else {
    blocked_ = std::move(sample);
    schedule_when_blocked_ = schedule;
  }
}

void SampledThread::look_at_running(const std::vector<CpuTimer::Snapshot>& snapshots,
                                    std::vector<HostSample>& samples) {
  const std::int64_t now_ns = base::monotonic_ns();
  seen_running_ns_ = now_ns;
  SampledStack python = process_->python_stack(tid_);
  was_in_python_ = !python.empty();
  if (!was_in_python_) {
    add_snapshots(snapshots, samples);
    if (timer_ && timer_->is_resting()) {
      // Each of the few snapshots stands for the running time until the next.
      samples.push_back(next_sample(now_ns, snapshot_stack_));
    } else {
      look_for_kernel_time(now_ns, samples);
    }
    return;
  }
  // Python's frames can only be read as they are now. A snapshot's native frames belong to them if
  // they have stayed the same since before it was taken.
  NativeStack native;
  if (!snapshots.empty() && python == running_python_stack_) {
    native = walk_snapshot(*process_, snapshots.back());
  }
  samples.push_back(next_sample(now_ns, joined(std::move(native), python)));
  running_python_stack_ = std::move(python);
}

void SampledThread::add_snapshots(const std::vector<CpuTimer::Snapshot>& snapshots,
                                  std::vector<HostSample>& samples) {
  for (const CpuTimer::Snapshot& snapshot : snapshots) {
    sampled_usage_ = snapshot.usage;
    stack_pointer_ = snapshot.registers.stack_pointer;
    if (snapshot.at_ns > sampled_until_ns_) {
      snapshot_stack_ = running_stack_ = walk_snapshot(*process_, snapshot).frames;
      samples.push_back(next_sample(snapshot.at_ns, running_stack_));
    }
  }
}

/// A thread that has run for a whole period without a snapshot was in the kernel when it was due.
void SampledThread::look_for_kernel_time(std::int64_t now_ns, std::vector<HostSample>& samples) {
  constexpr std::int64_t overdue_ns = sample_period_ns + (sample_period_ns / 16);
  if (!timer_ || !timer_->misses_kernel_time() || now_ns - sampled_until_ns_ < overdue_ns) {
    return;
  }
  const std::optional<CpuTimer::Usage> usage = timer_->usage();
  if (!usage || usage->cpu_ns - sampled_usage_.cpu_ns < overdue_ns) {
    return;
  }
  // Page faults come from the code that the latest snapshot found, and not from a system call.
  constexpr std::int64_t many_page_faults = 8;
  const bool has_faulted = usage->page_faults - sampled_usage_.page_faults >= many_page_faults;
  sampled_usage_ = *usage;
  samples.push_back(
      next_sample(now_ns, has_faulted ? running_stack_
                                      : search_for_system_call(*process_, stack_pointer_).frames));
}

}  // namespace kernlap::collect
