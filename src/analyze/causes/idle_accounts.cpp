#include "analyze/causes/idle_accounts.hpp"

namespace kernlap::analyze {
namespace {

/// A host that enqueues more this soon after a wait has only made a round trip.
constexpr std::int64_t prompt_host_ns = 50'000;
/// A host that takes this long has done work of its own, even if no sample shows it.
constexpr std::int64_t long_late_host_ns = 200'000;
/// A shorter gap without a wait is what a framework and its driver take to launch a kernel.
constexpr std::int64_t longest_launch_gap_ns = 500'000;
/// A launch takes less, even on a loaded host. A command that starts later than this was held back
/// by something that is not in the trace, such as a user event or another program.
constexpr std::int64_t longest_launch_ns = 20'000'000;

std::vector<Stretch>::const_iterator first_ending_after(const std::vector<Stretch>& stretches,
                                                        std::int64_t time_ns) {
  return std::ranges::upper_bound(stretches, time_ns, {}, &Stretch::end_ns);
}

}  // namespace

void IdleAccounts::make_room_for(const Portion& portion) {
  // Another profiler's samples are exact calls of functions.
  samples_are_glimpses_ = !portion.is_imported;
  devices_.resize(std::max(devices_.size(), portion.device_count), {.dry_ns = origin_ns_});
  threads_.resize(std::max(threads_.size(), portion.thread_count));
}

void IdleAccounts::on_build(Stretch build) {
  if (!builds_.empty() && build.begin_ns <= builds_.back().end_ns) {
    builds_.back().end_ns = std::max(builds_.back().end_ns, build.end_ns);
    return;
  }
  constexpr std::ptrdiff_t max_builds = 1 << 15;
  if (std::ssize(builds_) == max_builds) {
    builds_.erase(builds_.begin(), builds_.begin() + (max_builds / 2));
  }
  builds_.push_back(build);
}

void IdleAccounts::on_activity(const TimelineEvent& activity) {
  Thread& thread = threads_[activity.thread];
  const bool is_sample = activity.role == Role::sample;
  const std::uint32_t label = activity.totals_index;
  std::vector<PhaseTimes>& times = is_sample ? label_times_.samples : label_times_.ranges;
  times.resize(std::max(times.size(), std::size_t{label} + 1));
  (is_sample ? thread.samples : thread.ranges)
      .add({activity.start_ns, activity.end_ns}, label, needed_from_ns(thread));
}

void IdleAccounts::on_late_unrecorded(Stretch stretch) {
  was_interrupted_ = true;
  long_late_ns_ -= std::min(long_late_ns_, stretch.length_ns());
  for (Device& device : devices_) {
    const std::int64_t moved_ns = std::min(device.idle[IdleCause::host_late], stretch.length_ns());
    device.idle[IdleCause::host_late] -= moved_ns;
    device.idle[IdleCause::unknown] += moved_ns;
  }
}

[[gnu::always_inline]] inline void IdleAccounts::book(model::Id device, Stretch stretch,
                                                      IdleCause cause) {
  devices_[device].idle[cause] += stretch.length_ns();
  if (listener_ && stretch.length_ns() != 0) [[unlikely]] {
    listener_(device, stretch.begin_ns, stretch.end_ns, cause);
  }
}

inline void IdleAccounts::book_around_builds(model::Id device, Stretch stretch, IdleCause cause) {
  if (!builds_.empty() && builds_.back().end_ns > stretch.begin_ns) [[unlikely]] {
    for (auto build = first_ending_after(builds_, stretch.begin_ns);
         build != builds_.end() && build->begin_ns < stretch.end_ns; ++build) {
      const Stretch part{std::max(build->begin_ns, stretch.begin_ns),
                         std::min(build->end_ns, stretch.end_ns)};
      book(device, {stretch.begin_ns, part.begin_ns}, cause);
      book(device, part, IdleCause::build);
      stretch.begin_ns = part.end_ns;
    }
  }
  book(device, stretch, cause);
}

[[gnu::always_inline]] inline void IdleAccounts::credit(Thread& thread, Stretch stretch,
                                                        HostPhase phase) {
  if (!thread.samples.empty()) {
    thread.samples.credit(stretch, phase, samples_are_glimpses_, label_times_.samples);
  }
  if (!thread.ranges.empty()) {
    thread.ranges.credit(stretch, phase, false, label_times_.ranges);
  }
}

inline IdleAccounts::HostPart IdleAccounts::explain_host_part(model::Id device, Thread& thread,
                                                              Stretch part) {
  HostPart host;
  const auto book_work = [&](Stretch work) {
    host.ends_in_round_trip = host.has_waited && work.length_ns() < prompt_host_ns;
    const std::int64_t late_before_ns = devices_[device].idle[IdleCause::host_late];
    book_around_builds(device, work,
                       host.ends_in_round_trip ? IdleCause::round_trip : IdleCause::host_late);
    const std::int64_t late_ns = devices_[device].idle[IdleCause::host_late] - late_before_ns;
    host.long_late_ns += late_ns >= long_late_host_ns ? late_ns : 0;
    credit(thread, work, host.ends_in_round_trip ? HostPhase::round_trip : HostPhase::late);
  };
  for (const Stretch& wait : thread.waits.ending_from(part.begin_ns)) {
    if (wait.begin_ns >= part.end_ns) {
      break;
    }
    const Stretch waiting{std::max(wait.begin_ns, part.begin_ns),
                          std::min(wait.end_ns, part.end_ns)};
    if (waiting.begin_ns > part.begin_ns) {
      book_work({part.begin_ns, waiting.begin_ns});
    }
    host.has_waited = true;
    book(device, waiting, IdleCause::round_trip);
    credit(thread, waiting, HostPhase::round_trip);
    part.begin_ns = waiting.end_ns;
  }
  book_work(part);
  return host;
}

inline IdleCause IdleAccounts::cause_of_delay(const NextCommand& command, Stretch delay,
                                              HostPart host) const {
  const bool another_queue_held_it = (command.event.flags & TimelineEvent::awaits_others) != 0 &&
                                     latest_queue_ != command.event.queue &&
                                     latest_end_ns_ > command.event.call_ns &&
                                     latest_end_ns_ >= delay.begin_ns;
  if (another_queue_held_it) {
    return IdleCause::dependency;
  }
  // A driver may compile or load a kernel at its first launch, which takes any length of time.
  if (command.is_first_of_key) {
    return IdleCause::launch_latency;
  }
  if (delay.length_ns() > longest_launch_ns) {
    return IdleCause::unknown;
  }
  return host.ends_in_round_trip ? IdleCause::round_trip : IdleCause::launch_latency;
}

[[gnu::flatten]] void IdleAccounts::explain_gap(model::Id device, const NextCommand& command) {
  const std::int64_t call_ns = command.event.call_ns;
  Device& state = devices_[device];
  if (command.cut_ns != state.cut_ns) [[unlikely]] {
    // The device may have been busy with what was enqueued while nothing was recorded.
    state.idle[IdleCause::unknown] += command.start_ns - state.dry_ns;
    was_interrupted_ = was_interrupted_ || state.is_used;
    return;
  }
  const Stretch gap{state.dry_ns + state.cut_ns, command.start_ns + state.cut_ns};
  const bool has_call = call_ns != model::missing;
  if (!has_call && state.is_used) {
    book(device, gap, IdleCause::unknown);
    return;
  }
  const Stretch host_part{gap.begin_ns,
                          has_call ? std::clamp(call_ns, gap.begin_ns, gap.end_ns) : gap.end_ns};
  Thread& thread = threads_[command.event.thread];
  HostPart host;
  if (!state.is_used) [[unlikely]] {
    book_around_builds(device, host_part, IdleCause::start_up);
    credit(thread, host_part, HostPhase::start_up);
  } else if (call_ns >= gap.begin_ns) {
    host = explain_host_part(device, thread, host_part);
    add_to(long_late_ns_, host.long_late_ns);
  }
  const Stretch delay{host_part.end_ns, gap.end_ns};
  const IdleCause cause = cause_of_delay(command, delay, host);
  book(device, delay, cause);

  // A command that was enqueued well before the device ran dry was not held up by its launch.
  const bool was_launched_just_in_time = has_call && call_ns + prompt_host_ns >= gap.begin_ns;
  if (was_launched_just_in_time && state.is_used && !host.has_waited &&
      command.event.role == Role::kernel &&
      (command.event.flags & TimelineEvent::is_replayed) == 0 &&
      cause == IdleCause::launch_latency && gap.length_ns() < longest_launch_gap_ns) {
    add_to(launch_gaps_ns_, gap.length_ns());
    add_to(long_late_in_launch_gaps_ns_, host.long_late_ns);
    ++launch_gaps_;
  }
}

Stretch IdleAccounts::active_time() const {
  Stretch active{first_start_ns_, first_start_ns_};
  for (const Device& device : devices_) {
    active.end_ns = std::max(active.end_ns, device.dry_ns);
  }
  return active;
}

LabelTimes IdleAccounts::finish(std::int64_t end_ns, RunCauses& run) {
  std::int64_t used_devices = 0;
  for (const Device& device : devices_) {
    std::optional<OpenLedger>& ledger = run.devices.emplace_back();
    if (!device.is_used) {
      continue;
    }
    ++used_devices;
    ledger = OpenLedger{.idle = device.idle,
                        .covered_ns = device.dry_ns - origin_ns_,
                        .unrecorded_ns = device.cut_ns};
    const std::int64_t dry_ns = device.dry_ns + device.cut_ns;
    for (auto build = first_ending_after(builds_, dry_ns); build != builds_.end(); ++build) {
      ledger->later_builds_ns += build->end_ns - std::max(build->begin_ns, dry_ns);
    }
  }
  if (used_devices != 0) {
    credit(threads_[latest_thread_], {latest_end_ns_, end_ns}, HostPhase::exit);
    run.causes.launch_gaps_ns = launch_gaps_ns_ / used_devices;
    run.causes.launch_gaps = launch_gaps_ / used_devices;
  }
  // With several devices, a host that is late for one may be feeding another.
  if (used_devices == 1) {
    run.causes.long_late_ns = long_late_ns_;
    run.causes.long_late_in_launch_gaps_ns = long_late_in_launch_gaps_ns_;
  }
  return std::move(label_times_);
}

}  // namespace kernlap::analyze
