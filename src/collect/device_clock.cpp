#include "collect/device_clock.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace kernlap::collect {
namespace {

// What EndedCommand::epoch holds for a command that belongs to none.
constexpr std::uint32_t suspect = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint32_t misfit = suspect - 1;

constexpr std::int64_t second_ns = 1'000'000'000;
/// Stamps may be this much coarser than the host's clock, or this late.
constexpr std::int64_t tolerance_ns = 100'000;
constexpr std::int64_t far_ns = std::int64_t{1} << 58;

/// Stamps may lie anywhere in 64 bits, so only their differences are signed. Two such sums fit.
std::int64_t difference(std::uint64_t later, std::uint64_t earlier) {
  const std::uint64_t distance = later - earlier;
  if (distance + far_ns <= 2 * std::uint64_t{far_ns}) [[likely]] {
    return static_cast<std::int64_t>(distance);
  }
  return static_cast<std::int64_t>(distance) < 0 ? -far_ns : far_ns;
}

/// How far two clocks may drift apart over a time.
std::int64_t allowance(std::int64_t elapsed_ns) {
  static_assert(ClockLine::max_slope <= 1.0 / 512);
  return tolerance_ns + (std::abs(elapsed_ns) / 512);
}

bool is_stamp(std::uint64_t stamp) {
  return stamp != 0 && stamp != ~std::uint64_t{0} && stamp != ~std::uint64_t{0} >> 1;
}

std::int64_t window_ns(const EndedCommand& ended) {
  return ended.observed_ns - ended.call_begin_ns;
}

/// Whether all four stamps are there, in order, and within the time that the host saw pass. That is
/// so for nearly every command, and spares it the other checks.
bool is_plainly_sound(const EndedCommand& ended) {
  const record::Stamps& stamps = ended.stamps;
  const std::int64_t window = window_ns(ended);
  return stamps.queued_ns != 0 && stamps.queued_ns <= stamps.submit_ns &&
         stamps.submit_ns <= stamps.start_ns && stamps.start_ns <= stamps.end_ns &&
         stamps.end_ns < std::uint64_t{far_ns} &&
         static_cast<std::int64_t>(stamps.end_ns - stamps.queued_ns) <= window;
}

/// Whether the queued stamp is of the same clock as the start, and before it.
bool has_queued(const EndedCommand& ended) {
  const record::Stamps& stamps = ended.stamps;
  return is_stamp(stamps.queued_ns) && stamps.queued_ns <= stamps.start_ns &&
         difference(stamps.end_ns, stamps.queued_ns) <=
             window_ns(ended) + allowance(window_ns(ended));
}

bool is_possible(const EndedCommand& ended) {
  const record::Stamps& stamps = ended.stamps;
  if (!is_stamp(stamps.start_ns) || !is_stamp(stamps.end_ns) || stamps.end_ns < stamps.start_ns) {
    return false;
  }
  const std::int64_t window = window_ns(ended);
  const bool starts_before_queued =
      is_stamp(stamps.queued_ns) && stamps.start_ns < stamps.queued_ns;
  // A simulator's clock runs faster than the host's, but only a broken stamp gains many seconds.
  const std::int64_t limit =
      window + allowance(window) + (starts_before_queued ? 0 : 10 * second_ns);
  return stamps.end_ns - stamps.start_ns <= static_cast<std::uint64_t>(limit);
}

/// For two commands with equal stamps: whether no running clock can have given them. A coarse one
/// does give equal stamps to commands that are enqueued together and run side by side.
bool clock_stood_still(const EndedCommand& first, const EndedCommand& later) {
  const record::Stamps& stamps = first.stamps;
  if (stamps.end_ns <= stamps.start_ns) {
    constexpr std::int64_t longest_step_ns = second_ns / 50;
    return later.call_begin_ns - first.observed_ns > longest_step_ns;
  }
  // The clock moved while the first one ran, so a command after it must have a later start.
  if (later.call_begin_ns >= first.observed_ns ||
      (first.ordered_queue != 0 && first.ordered_queue == later.ordered_queue)) {
    return true;
  }
  // The clock's step is no longer than any distance between two stamps. Calls that are further
  // apart than that cannot have been queued at the same reading.
  std::int64_t step_ns = difference(stamps.end_ns, stamps.start_ns);
  if (stamps.queued_ns < stamps.start_ns) {
    step_ns = std::min(step_ns, difference(stamps.start_ns, stamps.queued_ns));
  }
  return is_stamp(stamps.queued_ns) && later.call_begin_ns - first.call_end_ns > step_ns;
}

}  // namespace

std::int64_t DeviceClock::Epoch::to_host_ns(std::uint64_t device_ns) const {
  const std::int64_t time = difference(device_ns, origin.device_ns);
  const double offset = std::clamp(line.offset_at(static_cast<double>(time)), -0x1p58, 0x1p58);
  return origin.host_ns + time + static_cast<std::int64_t>(offset);
}

[[gnu::flatten]] PlacementReport DeviceClock::place(std::span<EndedCommand> commands,
                                                    std::vector<model::Command>& out) {
  PlacementReport report;
  judge(commands, report);
  for (EndedCommand& ended : commands) {
    if (ended.epoch != suspect) {
      add_bounds(ended, report);
    }
  }
  for (Epoch& epoch : epochs_) {
    const double uncertainty = std::min(epoch.line.fit(), 0x1p58);
    report.uncertainty_ns = std::max(report.uncertainty_ns, static_cast<std::int64_t>(uncertainty));
  }
  for (const EndedCommand& ended : commands) {
    place_one(ended, out.emplace_back(), report);
  }
  if (report.fitted > 0) {
    const Epoch& epoch = epochs_.back();
    const std::uint64_t stamp = epoch.latest.device_ns;
    report.offset_ns =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(epoch.to_host_ns(stamp)) - stamp);
    report.drift_ppm = 0 - (epoch.line.slope() * 1e6);
    check_query(report);
  }
  if (constexpr long kept = 4; std::ssize(epochs_) > kept) {
    epochs_.erase(epochs_.begin(), epochs_.end() - kept);
  }
  return report;
}

void DeviceClock::judge(std::span<EndedCommand> commands, PlacementReport& report) {
  std::size_t alike_from = 0;
  const EndedCommand* first_alike = &first_alike_;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    EndedCommand& ended = commands[index];
    const record::Stamps& stamps = ended.stamps;
    if (stamps != first_alike->stamps || !is_stamp(stamps.end_ns)) {
      first_alike = &ended;
      alike_from = index;
      frozen_ = false;
    } else if (!frozen_ && clock_stood_still(*first_alike, ended)) {
      frozen_ = true;
      for (EndedCommand& alike : commands.subspan(alike_from, index - alike_from)) {
        alike.epoch = suspect;
      }
    }
    constexpr std::uint64_t counted_not_timed = 16;  // one driver answers 0, 1, 2, 3
    const bool timeless = frozen_ || (stamps.end_ns != 0 && stamps.end_ns <= counted_not_timed);
    ended.is_plain = is_plainly_sound(ended);
    ended.epoch = !timeless && (ended.is_plain || is_possible(ended)) ? 0 : suspect;
    report.timeless += timeless ? 1 : 0;
  }
  first_alike_ = *first_alike;
  has_seen_commands_ = has_seen_commands_ || !commands.empty();
}

inline std::uint32_t DeviceClock::find_epoch(Reading reading, std::int64_t slack_ns,
                                             PlacementReport& report) {
  // Commands end out of order, so some from before a jump may come after it.
  for (std::size_t index = epochs_.size(); index-- > 0 && index + 4 >= epochs_.size();) {
    Epoch& epoch = epochs_[index];
    const std::int64_t elapsed = difference(reading.device_ns, epoch.latest.device_ns);
    const std::int64_t surprise = reading.host_ns - epoch.latest.host_ns - elapsed;
    const std::int64_t known_to = epoch.latest_slack_ns + allowance(elapsed);
    if (std::abs(surprise) <= slack_ns + known_to) {
      if (slack_ns <= known_to) {
        epoch.latest = reading;
        epoch.latest_slack_ns = slack_ns;
      }
      return static_cast<std::uint32_t>(index);
    }
  }
  report.jumps += epochs_.empty() ? 0 : 1;
  epochs_.push_back({.origin = reading, .latest = reading, .latest_slack_ns = slack_ns});
  return static_cast<std::uint32_t>(epochs_.size() - 1);
}

inline void DeviceClock::add_bounds(EndedCommand& ended, PlacementReport& report) {
  const record::Stamps& stamps = ended.stamps;
  const std::int64_t spare = window_ns(ended) - difference(stamps.end_ns, stamps.start_ns);
  if (!ended.is_plain && spare < -allowance(window_ns(ended))) {
    ended.epoch = misfit;
    ++report.misfits;
    return;
  }
  const bool queued = ended.is_plain || has_queued(ended);
  const std::uint64_t first = queued ? stamps.queued_ns : stamps.start_ns;
  const std::int64_t slack_ns =
      std::max<std::int64_t>(queued ? ended.call_end_ns - ended.call_begin_ns : spare, 0) / 2;
  ended.epoch = find_epoch({first, ended.call_begin_ns + slack_ns}, slack_ns, report);

  Epoch& epoch = epochs_[ended.epoch];
  ++report.fitted;
  // Of a dense run of launches, some bound the line as well as all do.
  constexpr std::uint32_t dense = 32;
  if (epoch.stretch_commands >= dense && epoch.stretch_commands % 8 != 7 &&
      ended.call_begin_ns - epoch.stretch_began_ns < second_ns / 1000) {
    ++epoch.stretch_commands;
    return;
  }
  if (++epoch.stretch_commands == 256 ||
      ended.call_begin_ns - epoch.stretch_began_ns > second_ns / 200) {
    epoch.line.end_stretch();
    epoch.stretch_commands = 0;
    epoch.stretch_began_ns = ended.call_begin_ns;
  }
  const std::int64_t first_time = difference(first, epoch.origin.device_ns);
  const std::int64_t end_time = difference(stamps.end_ns, epoch.origin.device_ns);
  const auto offset = [&](std::int64_t host_ns, std::int64_t time) {
    return static_cast<double>(host_ns - epoch.origin.host_ns - time);
  };
  const auto x = static_cast<double>(first_time);
  epoch.line.add_lower_bound(x, offset(ended.call_begin_ns, first_time));
  epoch.line.add_upper_bound(static_cast<double>(end_time), offset(ended.observed_ns, end_time));
  if (queued) {
    epoch.line.add_upper_bound(x, offset(ended.call_end_ns, first_time));
  }
}

inline void DeviceClock::place_one(const EndedCommand& ended, model::Command& command,
                                   PlacementReport& report) {
  command.site = ended.site;
  command.id = ended.id;
  if (ended.has_call) [[likely]] {
    command.call_begin_ns = ended.call_begin_ns;
    command.call_end_ns = ended.call_end_ns;
  }
  if (ended.epoch == suspect) {
    command.status = model::Status::suspect;
    return;
  }
  const record::Stamps& stamps = ended.stamps;
  const std::int64_t duration = difference(stamps.end_ns, stamps.start_ns);
  const Epoch* epoch = ended.epoch == misfit ? nullptr : &epochs_[ended.epoch];
  const std::int64_t fitted =
      epoch != nullptr ? epoch->to_host_ns(stamps.start_ns) : ended.call_begin_ns;
  // What follows another command on the device follows it here too, whatever the fit's error.
  const bool follows = stamps.start_ns - last_end_.device_ns < std::uint64_t{far_ns} &&
                       (epoch == nullptr || last_end_.host_ns - fitted < tolerance_ns);
  std::int64_t start = follows ? std::max(fitted, last_end_.host_ns) : fitted;
  if (epoch != nullptr) {
    start = std::min(start, ended.observed_ns - duration);
  }
  start = std::clamp(start, ended.call_begin_ns, model::time_limit_ns - duration);
  report.moved += std::abs(start - fitted) > 1000 ? 1 : 0;
  last_end_ = {stamps.end_ns, start + duration};

  command.status = model::Status::timed;
  command.start_ns = start;
  command.end_ns = start + duration;
  const auto place_before_start = [&](std::uint64_t stamp, std::int64_t earliest) {
    if (!ended.is_plain && (!is_stamp(stamp) || stamp > stamps.start_ns)) {
      return model::missing;
    }
    // Over a short time, drift does not show.
    const std::int64_t before = difference(stamps.start_ns, stamp);
    const std::int64_t placed =
        epoch != nullptr && before > tolerance_ns ? epoch->to_host_ns(stamp) : start - before;
    return std::clamp(placed, earliest, start);
  };
  command.queued_ns = place_before_start(stamps.queued_ns, ended.call_begin_ns);
  command.queued_ns = std::min(command.queued_ns, ended.call_end_ns);
  command.submit_ns =
      place_before_start(stamps.submit_ns, std::max(command.queued_ns, ended.call_begin_ns));
}

void DeviceClock::check_query(PlacementReport& report) {
  if (!query_) {
    return;
  }
  const Epoch& first = epochs_.front();
  const std::int64_t error = first.to_host_ns(query_->device_ns) - query_->host_ns;
  constexpr std::int64_t slow_query_ns = second_ns / 10;
  if (std::abs(error) >
      slow_query_ns + report.uncertainty_ns + allowance(first.origin.host_ns - query_->host_ns)) {
    report.query_error_ns = error;
  }
  query_.reset();
}

}  // namespace kernlap::collect
