// Has the kernel copy a thread's registers and stack each time that it has run for a while. This
// uses perf_event_open, so no signal reaches the thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/stacks/unwind_table.hpp"
#include "collect/host/descriptor.hpp"

namespace kernlap::collect {

class CpuTimer {
 public:
  /// What the thread has used since the timer began.
  struct Usage {
    std::int64_t cpu_ns = 0;
    std::int64_t page_faults = 0;  ///< those of its own code, and not those inside a system call
  };
  struct Snapshot {
    std::int64_t at_ns = 0;
    Usage usage;
    base::Registers registers;
    std::vector<std::byte> stack;  ///< from the stack pointer up, as far as it was copied
  };

  CpuTimer(std::int64_t tid, std::int64_t period_ns);
  CpuTimer(const CpuTimer&) = delete;
  CpuTimer& operator=(const CpuTimer&) = delete;
  ~CpuTimer();

  /// The errno with which it failed to start, or 0.
  [[nodiscard]] int error() const { return error_; }
  /// An ordinary user gets no snapshot when the timer ends while the thread is in the kernel.
  [[nodiscard]] bool misses_kernel_time() const { return static_cast<bool>(page_faults_); }

  /// A timer that rests takes no snapshots, and costs the thread nothing.
  void set_resting(bool is_resting);
  [[nodiscard]] bool is_resting() const { return is_resting_; }

  /// Those since the last call.
  std::vector<Snapshot> take_snapshots();
  /// It interrupts the thread's processor for a moment.
  [[nodiscard]] std::optional<Usage> usage() const;

 private:
  Descriptor timer_;
  Descriptor page_faults_;
  std::span<std::byte> mapping_;
  int error_ = 0;
  bool is_resting_ = false;
};

}  // namespace kernlap::collect
