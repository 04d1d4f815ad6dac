// Explains the gap before each command, in which all devices stood idle.
//
//   dry              free                     call          start
//    |  host waits    |  host works elsewhere  |   launch     |
//
// If the host's own work is long, it counts as the host being late. The rest of the gap is the
// command's lead. A lead is also a round trip if the command was enqueued only after the devices
// had run dry.
#pragma once

#include <algorithm>
#include <vector>

#include "analyze/timeline/pass.hpp"

namespace kernlap::analyze {

class GapPass : public Pass {
 public:
  explicit GapPass(std::int64_t /*origin_ns*/) {}

  [[gnu::always_inline]] void on_work(PassEvent& work) {
    if (is_command(work.role) && work.start_ns > work.dry_ns && !work.follows_unrecorded_time) {
      explain_gap(work);
    }
    waits_in_gap_.clear();
  }

  void on_host_mark(const PassEvent& mark) {
    if (mark.role != Role::wait_end || mark.is_late || mark.start_ns <= mark.dry_ns) {
      return;
    }
    // This bounds the memory for a program that no longer uses a device.
    constexpr std::size_t max_waits = std::size_t{1} << 17;
    if (waits_in_gap_.size() == max_waits) {
      waits_in_gap_.clear();
    }
    waits_in_gap_.push_back({mark.call_ns, mark.start_ns});
  }

  /// The stretch looked like a gap, for which the host may have been blamed.
  void on_late_unrecorded(Stretch stretch) {
    host_late_ns_ -= std::min(host_late_ns_, stretch.length_ns());
  }

  void finish(std::span<KeyTimes> keys, RunTotals& run) const {
    for (std::size_t index = 0; index < keys.size(); ++index) {
      run.by_key[index].first_lead_ns = keys[index].first_lead_ns;
      run.by_key[index].lead_ns = keys[index].lead_ns;
    }
    run.timeline.round_trip_ns = round_trip_ns_;
    run.timeline.host_late_ns = host_late_ns_;
  }

 private:
  /// A host that takes less than this to enqueue the next command has only made a round trip.
  static constexpr std::int64_t long_host_work_ns = 200'000;

  [[gnu::always_inline]] void explain_gap(PassEvent& command) {
    const std::int64_t call_ns = std::clamp(command.call_ns, command.dry_ns, command.start_ns);
    const Stretch host_work{end_of_waiting(command.dry_ns, call_ns), call_ns};
    std::int64_t lead_ns = command.start_ns - command.dry_ns;
    if (host_work.length_ns() >= long_host_work_ns) {
      lead_ns -= host_work.length_ns();
      // The time before the first command is the program's start-up, in which it is not late.
      if (command.follows_command) {
        command.host_late = host_work;
        host_late_ns_ += host_work.length_ns();
      }
    }
    if (command.is_first_of_key) {
      // Without its call, nothing says that the gap had to do with this command.
      const bool has_call = command.call_ns != model::missing;
      command.key.first_lead_ns = has_call ? command.start_ns - call_ns : 0;
      return;
    }
    command.key.lead_ns += lead_ns;
    if (command.call_ns >= command.dry_ns) {
      round_trip_ns_ += lead_ns;
    }
  }

  /// When the host came back from the waits that it was in as the devices ran dry.
  [[nodiscard]] std::int64_t end_of_waiting(std::int64_t dry_ns, std::int64_t call_ns) const {
    std::int64_t free_ns = dry_ns;
    for (const Stretch& wait : waits_in_gap_) {
      if (wait.end_ns <= call_ns && wait.begin_ns < free_ns + long_host_work_ns) {
        free_ns = std::max(free_ns, wait.end_ns);
      }
    }
    return free_ns;
  }

  std::vector<Stretch> waits_in_gap_;  ///< those that have ended since the devices ran dry
  std::int64_t round_trip_ns_ = 0;
  std::int64_t host_late_ns_ = 0;
};

}  // namespace kernlap::analyze
