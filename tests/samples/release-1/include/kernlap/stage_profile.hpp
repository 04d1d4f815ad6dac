#pragma once

#include "kernlap/detail/standard.hpp"

namespace kernlap {
namespace detail {
struct StageState;
}

/// What a call on a StageProfile came to. Each mistake is also told to the diagnostic sink.
enum class StageStatus {
  ok,
  second_start,     ///< start() straight after start(); the first is forgotten
  start_too_early,  ///< start() in the middle of an invocation, which is left out of the totals
  no_start,         ///< a stage or finish() with no invocation; ignored
  out_of_order,     ///< a stage that is not after the one before; ignored
};

/// The time of each stage of one kernel's invocations on one device. This is a handle: equal names
/// give the same profile, which lives until the process ends. Many threads may use it at once, each
/// with an invocation of its own. The name of a stage that it does not have throws Error.
class KERNLAP_API StageProfile {
 public:
  /// Without `stages`: those that the profile has, or for a new one prepare, generate, compile,
  /// upload, execute and download.
  StageProfile(std::string kernel, std::string device, std::vector<std::string> stages = {});

  /// Begins an invocation on this thread.
  StageStatus start() const;
  /// Ends a stage, which has lasted since the call before. Stages that were skipped count 0. The
  /// last stage ends the invocation.
  StageStatus done(std::string_view stage) const;
  /// The same with a time measured elsewhere, as by a device's Timer.
  StageStatus done(std::string_view stage, Duration time) const;
  /// Ends the invocation before its last stage.
  StageStatus finish() const;

  [[nodiscard]] const std::string& kernel() const;
  [[nodiscard]] const std::string& device() const;
  [[nodiscard]] const std::vector<std::string>& stages() const;
  /// Invocations that have ended.
  [[nodiscard]] std::uint64_t count() const;

  // Without a stage, of the whole. The last and the average times throw Error while count() is 0.
  [[nodiscard]] Duration last(std::string_view stage = {}) const;
  /// From the end of one stage to the end of another; negative if they are reversed.
  [[nodiscard]] Duration last_between(std::string_view from, std::string_view to) const;
  [[nodiscard]] Duration cumulative(std::string_view stage = {}) const;
  [[nodiscard]] Duration average(std::string_view stage = {}) const;

  /// Aligned tables of the last, cumulative and average times, in milliseconds.
  [[nodiscard]] std::string tables() const;

  /// Every profile, by kernel and device.
  static std::vector<StageProfile> all();
  static std::string all_tables();
  /// Whether to print all_tables() to the standard error when the process exits.
  static void report_at_exit(bool enabled = true);

  /// Called after each invocation, on its thread, with the time of each stage.
  using Observer = std::function<void(const StageProfile&, const std::vector<Duration>&)>;
  static Observer set_observer(Observer observer);
  /// An empty one prints to the standard error, as at first. Both return the one before.
  using DiagnosticSink = std::function<void(StageStatus, const std::string& message)>;
  static DiagnosticSink set_diagnostic_sink(DiagnosticSink sink);

 private:
  explicit StageProfile(detail::StageState* state) : state_(state) {}
  KERNLAP_LOCAL StageStatus end_stage(std::optional<std::size_t> stage,
                                      std::optional<Duration> time) const;

  detail::StageState* state_;
};

}  // namespace kernlap
