#include "collect/host/cpu_timer.hpp"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <utility>

#include "base/file.hpp"

namespace kernlap::collect {
namespace {

constexpr std::uint32_t copied_stack_bytes = 16 << 10;
constexpr std::size_t timer_buffer_bytes = 128 << 10;

/// The kernel writes the registers in the order of their numbers, which is the order here.
struct SampledRegister {
  int number;
  std::uint64_t base::Registers::* field;
};
#if defined(__aarch64__)
constexpr std::array<SampledRegister, 4> sampled_registers{
    {{PERF_REG_ARM64_X29, &base::Registers::frame_pointer},
     {PERF_REG_ARM64_LR, &base::Registers::link},
     {PERF_REG_ARM64_SP, &base::Registers::stack_pointer},
     {PERF_REG_ARM64_PC, &base::Registers::program_counter}}};
#else
constexpr std::array<SampledRegister, 3> sampled_registers{
    {{PERF_REG_X86_BP, &base::Registers::frame_pointer},
     {PERF_REG_X86_SP, &base::Registers::stack_pointer},
     {PERF_REG_X86_IP, &base::Registers::program_counter}}};
#endif

perf_event_attr software_event(std::uint64_t which) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = which;
  event.read_format = PERF_FORMAT_GROUP;
  event.exclude_hv = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

Descriptor open_event(perf_event_attr event, std::int64_t tid, int group) {
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &event, tid, -1, group, PERF_FLAG_FD_CLOEXEC)));
}

/// Takes a word off a record; 0 if there is none.
std::uint64_t take_word(std::span<const std::byte>& record) {
  std::uint64_t word = 0;
  if (record.size() >= sizeof word) {
    std::memcpy(&word, record.data(), sizeof word);
    record = record.subspan(sizeof word);
  }
  return word;
}

CpuTimer::Usage take_usage(std::span<const std::byte>& record) {
  const std::uint64_t counters = take_word(record);
  const auto cpu_ns = static_cast<std::int64_t>(take_word(record));
  return {cpu_ns, counters > 1 ? static_cast<std::int64_t>(take_word(record)) : 0};
}

/// The fields come in the order that perf_event_open(2) gives for PERF_RECORD_SAMPLE.
std::optional<CpuTimer::Snapshot> parse_snapshot(std::span<const std::byte> record) {
  CpuTimer::Snapshot snapshot;
  snapshot.at_ns = static_cast<std::int64_t>(take_word(record));
  snapshot.usage = take_usage(record);
  if (take_word(record) != PERF_SAMPLE_REGS_ABI_64) {
    return std::nullopt;
  }
  for (const SampledRegister& sampled : sampled_registers) {
    snapshot.registers.*sampled.field = take_word(record);
  }
  const std::size_t room = std::min<std::size_t>(take_word(record), record.size());
  std::span<const std::byte> after = record.subspan(room);
  const auto stack = record.first(std::min<std::size_t>(room, take_word(after)));
  snapshot.stack.assign(stack.begin(), stack.end());
  return snapshot;
}

}  // namespace

CpuTimer::CpuTimer(std::int64_t tid, std::int64_t period_ns) {
  perf_event_attr event = software_event(PERF_COUNT_SW_TASK_CLOCK);
  event.sample_period = period_ns;
  event.sample_type =
      PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_stack_user = copied_stack_bytes;
  for (const SampledRegister& sampled : sampled_registers) {
    event.sample_regs_user |= std::uint64_t{1} << sampled.number;
  }
  // Nobody waits for the buffer, so the kernel need never wake anyone.
  event.watermark = 1;
  event.wakeup_watermark = timer_buffer_bytes;
  timer_ = open_event(event, tid, -1);
  if (!timer_) {
    event.exclude_kernel = 1;
    timer_ = open_event(event, tid, -1);
  }
  if (!timer_) {
    error_ = errno;
    return;
  }
  if (event.exclude_kernel != 0) {
    perf_event_attr faults = software_event(PERF_COUNT_SW_PAGE_FAULTS);
    faults.exclude_kernel = 1;
    page_faults_ = open_event(faults, tid, timer_.number());
  }
  const std::size_t bytes = base::page_bytes() + timer_buffer_bytes;
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, timer_.number(), 0);
  if (address == MAP_FAILED) {
    error_ = ENOMEM;  // the kernel says EPERM when the limit on locked memory is in the way
    timer_ = Descriptor();
    page_faults_ = Descriptor();
    return;
  }
  mapping_ = {static_cast<std::byte*>(address), bytes};
}

CpuTimer::~CpuTimer() {
  if (!mapping_.empty()) {
    munmap(mapping_.data(), mapping_.size());
  }
}

void CpuTimer::set_resting(bool is_resting) {
  if (timer_ && std::exchange(is_resting_, is_resting) != is_resting) {
    ioctl(timer_.number(), is_resting ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
  }
}

std::vector<CpuTimer::Snapshot> CpuTimer::take_snapshots() {
  std::vector<Snapshot> snapshots;
  if (mapping_.empty()) {
    return snapshots;
  }
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(mapping_.data());
  const std::span<const std::byte> ring = mapping_.last(timer_buffer_bytes);
  const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  std::vector<std::byte> record;
  for (std::uint64_t tail = control.data_tail; tail < head; tail += record.size()) {
    const std::span<const std::byte> to_end = ring.subspan(tail % ring.size());
    perf_event_header header{};
    std::memcpy(&header, to_end.data(), sizeof header);
    record.resize(std::max<std::size_t>(header.size, sizeof header));
    const std::size_t before_end = std::min(record.size(), to_end.size());
    std::memcpy(record.data(), to_end.data(), before_end);
    std::memcpy(record.data() + before_end, ring.data(), record.size() - before_end);
    if (header.type != PERF_RECORD_SAMPLE) {
      continue;
    }
    if (auto snapshot = parse_snapshot(std::span(record).subspan(sizeof header))) {
      snapshots.push_back(std::move(*snapshot));
    }
  }
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  return snapshots;
}

std::optional<CpuTimer::Usage> CpuTimer::usage() const {
  std::array<std::byte, 3 * sizeof(std::uint64_t)> buffer{};
  if (read(timer_.number(), buffer.data(), buffer.size()) <= 0) {
    return std::nullopt;
  }
  std::span<const std::byte> record = buffer;
  return take_usage(record);
}

}  // namespace kernlap::collect
