// Gives every nanosecond in which a device stands idle one cause, and tells what the host did then.
//
//   dry                                                     call            start
//    |  host waits: round trip  |  host works: host late     |  launch latency |
//
// The gap before a command runs from the moment at which its device ran dry to its start. Up to the
// command's call, the thread that made the call is to blame. After it, the driver is, or a command
// of another queue.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "analyze/causes/causes.hpp"
#include "analyze/causes/host_log.hpp"
#include "analyze/timeline/portion.hpp"

namespace kernlap::analyze {

/// The idle time that the host spent under each label, of samples and of ranges.
struct LabelTimes {
  std::vector<PhaseTimes> samples;  ///< by the label that the caller gave
  std::vector<PhaseTimes> ranges;   ///< by the zone's id
};

class IdleAccounts {
 public:
  explicit IdleAccounts(std::int64_t origin_ns)
      : origin_ns_(origin_ns), latest_end_ns_(origin_ns) {}

  void set_listener(GapListener listener) { listener_ = std::move(listener); }
  /// Call it before any event names a thread or a device that is new in the portion.
  void make_room_for(const Portion& portion);

  /// Waits are too many to go through the ordered stream, and are given as they arrive.
  void add_wait(model::Id thread, Stretch wait) {
    Thread& state = threads_[thread];
    state.waits.add(wait, needed_from_ns(state));
  }

  // These are called in the order of the events' starts.

  /// `recorded` is the event in the trace's own time, and `work` the same in recorded time.
  [[gnu::always_inline]] void on_command(const TimelineEvent& recorded, const PassEvent& work) {
    const model::Id device_id = work.key.device < devices_.size() ? work.key.device : 0;
    Device& device = devices_[device_id];
    if (work.start_ns > device.dry_ns) {
      explain_gap(device_id,
                  {recorded, work.start_ns, work.cut_before_start_ns, work.is_first_of_key});
    }
    if (!device.is_used) [[unlikely]] {
      device.is_used = true;
      first_start_ns_ = std::min(first_start_ns_, work.start_ns);
    }
    if (work.end_ns >= device.dry_ns) {
      device.dry_ns = work.end_ns;
      device.cut_ns = work.cut_before_end_ns;
    }
    if (recorded.end_ns >= latest_end_ns_) {
      latest_end_ns_ = recorded.end_ns;
      latest_queue_ = work.queue;
      latest_thread_ = work.thread;
    }
    threads_[work.thread].device = device_id;
  }
  void on_build(Stretch build);
  /// For an event of Role::sample or Role::range.
  void on_activity(const TimelineEvent& activity);

  /// The stretch looked like a gap, for which the host may have been blamed.
  void on_late_unrecorded(Stretch stretch);

  /// Writes the devices' ledgers and the launch gaps. Nothing after `end_ns` counts.
  LabelTimes finish(std::int64_t end_ns, RunCauses& run);

  /// From the start of the first command to the end of the last, in recorded time.
  [[nodiscard]] Stretch active_time() const;
  /// Whether a gap between commands held unrecorded time.
  [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }

 private:
  struct Device {
    std::int64_t dry_ns = 0;  ///< when its commands so far had all ended, in recorded time
    std::int64_t cut_ns = 0;  ///< the unrecorded time before that
    bool is_used = false;
    IdleLedger idle;
  };

  struct Thread {
    model::Id device = 0;  ///< that of its latest command
    WaitLog waits;
    ActivityLog samples;
    ActivityLog ranges;
  };

  /// The command that ends a gap.
  struct NextCommand {
    const TimelineEvent& event;
    std::int64_t start_ns;  ///< in recorded time
    std::int64_t cut_ns;    ///< the unrecorded time before that
    bool is_first_of_key;
  };

  /// What the host did between the device's running dry and the next call.
  struct HostPart {
    bool has_waited = false;
    bool ends_in_round_trip = false;
    std::int64_t long_late_ns = 0;
  };

  /// No later gap that this thread ends is expected to reach back before this time.
  [[nodiscard]] std::int64_t needed_from_ns(const Thread& thread) const {
    const Device& device = devices_[thread.device];
    return device.is_used ? device.dry_ns + device.cut_ns : latest_end_ns_;
  }

  void explain_gap(model::Id device, const NextCommand& command);
  HostPart explain_host_part(model::Id device, Thread& thread, Stretch part);
  [[nodiscard]] IdleCause cause_of_delay(const NextCommand& command, Stretch delay,
                                         HostPart host) const;
  void book(model::Id device, Stretch stretch, IdleCause cause);
  /// Books as `cause` whatever part of the stretch lies in no build.
  void book_around_builds(model::Id device, Stretch stretch, IdleCause cause);
  void credit(Thread& thread, Stretch stretch, HostPhase phase);

  std::int64_t origin_ns_;
  std::vector<Device> devices_;
  std::vector<Thread> threads_;
  std::vector<Stretch> builds_;  ///< the latest ones, in order and without overlap
  LabelTimes label_times_;
  GapListener listener_;

  // Of the command that ends last so far, on any device. The time is the trace's own.
  std::int64_t latest_end_ns_;
  model::Id latest_queue_ = 0;
  model::Id latest_thread_ = 0;

  std::int64_t first_start_ns_ = model::time_limit_ns;
  std::int64_t long_late_ns_ = 0;
  std::int64_t long_late_in_launch_gaps_ns_ = 0;
  std::int64_t launch_gaps_ns_ = 0;
  std::uint64_t launch_gaps_ = 0;
  bool was_interrupted_ = false;
  bool samples_are_glimpses_ = false;
};

}  // namespace kernlap::analyze
