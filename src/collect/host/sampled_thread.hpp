// Samples one thread of another process, whether it runs or is blocked.
//
// The sampler looks at the thread at intervals. If it is blocked, /proc says where, and its stack
// is read from its memory. While it runs, a CpuTimer takes snapshots at the same rate. Each sample
// stands for the time since the one before it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collect/host/cpu_timer.hpp"
#include "collect/host/sampled_process.hpp"
#include "collect/host/stack_walker.hpp"

namespace kernlap::collect {

/// The mean time between two samples. It is no round number, so that no timer of the program's
/// keeps step with it.
inline constexpr std::int64_t sample_period_ns = 1'931'000;

class SampledThread {
 public:
  SampledThread(std::int64_t pid, std::int64_t tid, std::shared_ptr<SampledProcess> process,
                std::int64_t now_ns);

  /// Adds the samples that are complete, without their thread. False if it cannot be seen any more.
  bool look(std::vector<HostSample>& samples);
  /// Adds the sample that is still growing.
  void flush(std::vector<HostSample>& samples);
  /// Leaves the thread alone until the next look, and that stretch without samples.
  void pause(std::int64_t now_ns);

  /// The errno with which running code cannot be sampled, or 0.
  [[nodiscard]] int timer_error() const { return timer_ ? timer_->error() : 0; }
  /// After look() has failed: whether the thread lives on, so that the kernel must have refused.
  [[nodiscard]] bool is_forbidden() const;

 private:
  [[nodiscard]] std::string read_schedule() const;
  void pace_timer(const std::string& schedule, std::int64_t now_ns);
  void look_at_blocked(const std::string& state, const std::string& schedule,
                       std::vector<HostSample>& samples);
  void look_at_running(const std::vector<CpuTimer::Snapshot>& snapshots,
                       std::vector<HostSample>& samples);
  void look_for_kernel_time(std::int64_t now_ns, std::vector<HostSample>& samples);
  void add_snapshots(const std::vector<CpuTimer::Snapshot>& snapshots,
                     std::vector<HostSample>& samples);
  /// A sample that ends at `at_ns`, and begins where the one before it ended.
  HostSample next_sample(std::int64_t at_ns, SampledStack stack);

  std::int64_t tid_;
  std::string folder_;  ///< the thread's, in /proc
  std::shared_ptr<SampledProcess> process_;
  Descriptor state_file_;
  Descriptor schedule_file_;
  std::optional<CpuTimer> timer_;
  std::int64_t sampled_until_ns_;

  /// The sample of a thread that has stayed blocked, and its figures from the scheduler since then.
  std::optional<HostSample> blocked_;
  std::string schedule_when_blocked_;

  // These tell what the thread did when it was last seen.
  std::int64_t seen_running_ns_ = 0;
  bool was_in_python_ = false;
  SampledStack running_python_stack_;
  SampledStack running_stack_;
  SampledStack snapshot_stack_;  ///< unlike `running_stack_`, it outlasts a wait
  std::uint64_t stack_pointer_ = 0;
  CpuTimer::Usage sampled_usage_;
  std::int64_t paced_ns_ = 0;
  std::int64_t time_slices_ = 0;
  std::uint32_t looks_ = 0;
};

}  // namespace kernlap::collect
