// What the processor has spent on this process: its time, and its hardware counters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kernlap::base {

/// The processor time of all threads of this process.
std::int64_t process_cpu_ns();

/// Counts in user code, for the calling thread and those that it starts later.
class HardwareCounter {
 public:
  enum class Quantity { cycles, instructions, cache_misses, branch_misses };

  explicit HardwareCounter(Quantity event);
  HardwareCounter(const HardwareCounter&) = delete;
  HardwareCounter& operator=(const HardwareCounter&) = delete;
  ~HardwareCounter();

  [[nodiscard]] std::optional<std::int64_t> read() const;
  /// Why read() gives nothing.
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  [[maybe_unused]] int descriptor_ = -1;
  std::string cause_ = "the processor's counters are in use by others";
};

}  // namespace kernlap::base
