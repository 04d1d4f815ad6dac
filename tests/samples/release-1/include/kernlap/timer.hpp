#pragma once

#include "kernlap/marker.hpp"

namespace kernlap {

/// Times work the same way wherever it runs: cpu::Timer here, and the others in their back ends'
/// headers. A timer can be started again and moved. For one thread at a time. A failure, and
/// stopping or reading it before a start, throw Error.
class KERNLAP_API Timer {
 public:
  /// `mark` places a marker in the work that is timed. `label` names the timer in a trace.
  explicit Timer(std::function<Marker()> mark, std::string label = "timer");
  Timer(Timer&& other) noexcept;
  Timer& operator=(Timer&& other) noexcept;
  virtual ~Timer();

  /// From zero. Does not block.
  void start();
  /// Does not block, and does nothing the second time.
  void stop();
  /// Blocks until the timed work is done. While the timer runs, that is all work so far.
  [[nodiscard]] Duration elapsed() const;

 private:
  [[nodiscard]] KERNLAP_LOCAL Marker place() const;

  std::function<Marker()> mark_;
  std::string label_;
  Marker start_;
  Marker stop_;
  mutable std::optional<Duration> elapsed_;
};

namespace cpu {

/// On the monotonic clock.
class Timer : public kernlap::Timer {
 public:
  explicit Timer(std::string label = "timer") : kernlap::Timer(mark, std::move(label)) {}
};

}  // namespace cpu
}  // namespace kernlap
