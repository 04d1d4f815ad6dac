// Takes one sample of a benchmark at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "bench/device.hpp"

namespace kernlap::bench {

/// Each is the mean over the calls of one sample.
struct CallTimes {
  double ns = 0;
  double host_ns = 0;
  std::map<std::string, double> kernels_ns;
};

/// The device's own stamps leave the launch latency out, so no stream is ever held back, and code
/// that synchronises cannot deadlock. For one thread.
class SampleTaker {
 public:
  SampleTaker(Device& device, bool is_cold);

  /// Blocks until the work of the calls has ended. Throws Error if a kernel has no time.
  CallTimes take(const std::function<void()>& call, std::uint64_t calls);

  [[nodiscard]] bool uses_markers() const { return !kernels_ && !device_.runs_in_the_call; }
  /// How many launches so far were those of other threads on other queues, and so in no sample.
  [[nodiscard]] std::uint64_t foreign_launches() const { return foreign_launches_; }

 private:
  std::vector<KernelLaunch> own_launches();

  Device& device_;
  bool is_cold_;
  std::optional<KernelInstrument> kernels_;
  std::uint64_t taken_ = 0;
  std::uint64_t foreign_launches_ = 0;
};

}  // namespace kernlap::bench
