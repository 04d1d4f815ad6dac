#pragma once

#include "kernlap/detail/standard.hpp"

namespace kernlap {

struct DeferStart {
  explicit DeferStart() = default;
};
inline constexpr DeferStart defer_start{};

/// Times a scope on the monotonic clock, and reports at its end unless it is quiet or never
/// started. For one thread at a time. Reading or stopping it before a start throws Error.
class KERNLAP_API ScopedTimer {
 public:
  explicit ScopedTimer(std::string label);
  ScopedTimer(std::string label, DeferStart /*unused*/);
  /// The report moves too.
  ScopedTimer(ScopedTimer&& other) noexcept;
  ScopedTimer& operator=(ScopedTimer&& other) noexcept;
  ~ScopedTimer();

  /// From zero, also if it has run before.
  void start();
  /// Does nothing the second time.
  void stop();

  /// So far, while it runs.
  [[nodiscard]] Duration elapsed() const;
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(elapsed()).count(); }
  [[nodiscard]] std::int64_t nanoseconds() const { return elapsed().count(); }
  [[nodiscard]] const std::string& label() const { return label_; }
  void set_quiet(bool quiet = true) { is_quiet_ = quiet; }

  /// "load: 1.25ms", or "load: not started".
  KERNLAP_API friend std::ostream& operator<<(std::ostream& stream, const ScopedTimer& timer);

 private:
  KERNLAP_LOCAL void report() noexcept;

  std::string label_;
  std::optional<std::int64_t> start_ns_;
  std::optional<std::int64_t> stop_ns_;
  std::int64_t start_tick_ = 0;
  bool is_quiet_ = false;
};

/// Takes the report of every ScopedTimer, on the timer's thread. What it throws is dropped.
using TimerSink = std::function<void(const std::string& label, Duration elapsed)>;
/// Returns the sink before. An empty one prints to the standard error, as at first.
KERNLAP_API TimerSink set_timer_sink(TimerSink sink);

}  // namespace kernlap
