#include "analyze/sweep.hpp"

namespace kernlap::analyze {
namespace {

/// A host that takes less than this to enqueue the next command has only made a round trip.
constexpr std::int64_t long_host_work_ns = 200'000;

/// A zone gets the difference between the running totals at its two ends. The sum wraps, and is
/// right once both ends of every zone are in it.
void credit_zone(const Sweep::Entry& mark, std::int64_t host_late_so_far_ns, Tally& tally) {
  const auto total = static_cast<std::uint64_t>(tally.host_late_ns);
  const auto so_far = static_cast<std::uint64_t>(host_late_so_far_ns);
  if (mark.sort == Sweep::Sort::zone_begin) {
    tally.host_late_ns = static_cast<std::int64_t>(total - so_far);
  } else if (mark.sort == Sweep::Sort::zone_end) {
    tally.host_late_ns = static_cast<std::int64_t>(total + so_far);
  }
}

}  // namespace

Sweep::Sweep(std::int64_t origin_ns, std::int64_t limit_ns)
    : origin_ns_(origin_ns),
      limit_ns_(std::max(limit_ns, origin_ns)),
      work_until_ns_(origin_ns),
      horizon_ns_(origin_ns),
      last_moment_ns_(origin_ns),
      latest_ns_(origin_ns),
      host_late_(origin_ns),
      kernels_(origin_ns),
      commands_(origin_ns),
      everything_(origin_ns) {}

void Sweep::add_unrecorded(Stretch stretch) {
  std::optional<Stretch>& last = activity_.last_unrecorded;
  stretch.begin_ns = std::max(stretch.begin_ns, last ? last->end_ns : origin_ns_);
  stretch.end_ns = std::min(stretch.end_ns, limit_ns_);
  if (stretch.end_ns <= stretch.begin_ns) {
    return;
  }
  // A stretch that begins where the last one ended, as a pause after a delay, only extends it.
  last = {last && last->end_ns == stretch.begin_ns ? last->begin_ns : stretch.begin_ns,
          stretch.end_ns};
  if (!activity_.first_unrecorded || activity_.first_unrecorded->begin_ns == last->begin_ns) {
    activity_.first_unrecorded = last;
  }

  // Time that has left the window cannot be taken out any more. What seemed idle in it is moved to
  // the unrecorded time instead.
  const std::int64_t passed_ns = std::min(std::max(work_until_ns_, horizon_ns_), stretch.end_ns);
  if (stretch.begin_ns < passed_ns) {
    const std::int64_t length_ns = passed_ns - stretch.begin_ns;
    const std::int64_t from_ns = stretch.begin_ns - unrecorded_.before(stretch.begin_ns);
    const std::int64_t busy_ns =
        everything_.before(from_ns + length_ns, true) - everything_.before(from_ns, true);
    activity_.unrecorded_ns += length_ns - std::clamp<std::int64_t>(busy_ns, 0, length_ns);
    activity_.host_late_ns -= std::min(activity_.host_late_ns, length_ns);
    activity_.is_exact = false;
    stretch.begin_ns = passed_ns;
  }
  if (stretch.begin_ns < stretch.end_ns) {
    unrecorded_.add(stretch);
    activity_.unrecorded_ns += stretch.end_ns - stretch.begin_ns;
  }
}

void Sweep::leave_out_open_stretch(const trace::Progress& progress) {
  if (const auto begin_ns = open_stretch_begin(progress, activity_.last_unrecorded)) {
    limit_ns_ = std::clamp(*begin_ns, std::max(work_until_ns_, horizon_ns_), limit_ns_);
  }
}

/// When the host came back from the waits that it was in as the device ran dry.
std::int64_t Sweep::end_of_waiting(std::int64_t dry_ns, std::int64_t call_ns) const {
  std::int64_t free_ns = dry_ns;
  for (const Entry& mark : marks_in_gap_) {
    if (mark.sort == Sort::wait_end && mark.start_ns <= call_ns &&
        mark.call_ns < free_ns + long_host_work_ns) {
      free_ns = std::max(free_ns, mark.start_ns);
    }
  }
  return free_ns;
}

[[gnu::always_inline]] inline Stretch Sweep::note_gap(const Entry& entry, bool is_first,
                                                      Tally& tally) {
  const std::int64_t dry_ns = everything_.until_ns();
  if (entry.start_ns <= dry_ns) {
    return {};
  }
  const std::int64_t call_ns = std::clamp(entry.call_ns, dry_ns, entry.start_ns);
  const std::int64_t free_ns = marks_in_gap_.empty() ? dry_ns : end_of_waiting(dry_ns, call_ns);
  const std::int64_t late_ns = call_ns - free_ns >= long_host_work_ns ? call_ns - free_ns : 0;
  if (is_first) {
    tally.first_lead_ns = entry.start_ns - call_ns;
  } else {
    const std::int64_t lead_ns = entry.start_ns - dry_ns - late_ns;
    tally.lead_ns += lead_ns;
    activity_.round_trip_ns += entry.call_ns >= dry_ns ? lead_ns : 0;
  }
  // The time before the first command is the program's start-up.
  return late_ns != 0 && commands_.total_ns() != 0 ? Stretch{free_ns, call_ns} : Stretch{};
}

void Sweep::close_gap(Stretch host_late, std::vector<Tally>& tallies) {
  for (const Entry& mark : marks_in_gap_) {
    const std::int64_t within_gap_ns =
        std::clamp(mark.start_ns, host_late.begin_ns, host_late.end_ns) - host_late.begin_ns;
    credit_zone(mark, host_late_.total_ns() + within_gap_ns, tallies[mark.tally]);
  }
  marks_in_gap_.clear();
  host_late_.add(host_late.begin_ns, host_late.end_ns);
  activity_.host_late_ns += host_late.end_ns - host_late.begin_ns;
}

void Sweep::take_host_mark(const Entry& mark, bool is_late, std::vector<Tally>& tallies) {
  if (is_late || mark.start_ns <= everything_.until_ns()) {
    credit_zone(mark, host_late_.before(mark.start_ns, is_late), tallies[mark.tally]);
    return;
  }
  // This bounds the memory for a program that no longer uses a device. Its zones get no blame.
  if (constexpr std::size_t max_marks = std::size_t{1} << 17; marks_in_gap_.size() == max_marks) {
    close_gap({}, tallies);
  }
  marks_in_gap_.push_back(mark);
}

[[gnu::always_inline]] inline void Sweep::cover(Coverage& coverage, const Entry& entry,
                                                bool is_late) {
  if (is_late) [[unlikely]] {
    activity_.is_exact = activity_.is_exact && entry.start_ns >= coverage.until_ns();
    coverage.add_late(entry.start_ns, entry.end_ns);
  } else {
    coverage.add(entry.start_ns, entry.end_ns);
  }
}

[[gnu::always_inline]] inline void Sweep::take(Entry entry, std::vector<Tally>& tallies) {
  Tally& tally = tallies[entry.tally];
  const bool is_first = entry.start_ns == tally.first_start_ns;
  entry.start_ns = std::clamp(entry.start_ns, origin_ns_, limit_ns_);
  entry.end_ns = std::clamp(entry.end_ns, origin_ns_, limit_ns_);
  const std::int64_t real_end_ns = entry.end_ns;
  const bool is_late = entry.start_ns < horizon_ns_;
  horizon_ns_ = std::max(horizon_ns_, entry.start_ns);
  // A stage that was given its time by the program may seem to end after the run.
  if (entry.sort != Sort::zone_end) {
    last_moment_ns_ = std::max(last_moment_ns_, entry.start_ns);
  }
  // After an unrecorded stretch, the device may still be busy with what was enqueued during it.
  bool gap_is_known = true;
  if (!unrecorded_.empty()) [[unlikely]] {
    gap_is_known = unrecorded_.before(entry.start_ns) <= unrecorded_.before(work_until_ns_);
    for (std::int64_t* time : {&entry.start_ns, &entry.end_ns, &entry.call_ns}) {
      *time -= unrecorded_.before(*time);
    }
  }
  if (entry.sort == Sort::zone_begin || entry.sort == Sort::zone_end ||
      entry.sort == Sort::wait_end) {
    take_host_mark(entry, is_late, tallies);
    return;
  }
  work_until_ns_ = std::max(work_until_ns_, real_end_ns);
  const Stretch host_late =
      entry.sort != Sort::build && gap_is_known ? note_gap(entry, is_first, tally) : Stretch{};
  if (host_late.begin_ns != host_late.end_ns || !marks_in_gap_.empty()) {
    close_gap(host_late, tallies);
  }
  if (entry.sort != Sort::build) {
    const trace::Id device = tally.site.device;
    if (device >= device_places_.size() || device_places_[device] == 0) [[unlikely]] {
      device_places_.resize(std::max<std::size_t>(device_places_.size(), device + 1));
      devices_.emplace_back(origin_ns_);
      device_places_[device] = static_cast<std::uint32_t>(devices_.size());
    }
    cover(devices_[device_places_[device] - 1], entry, is_late);
    cover(commands_, entry, is_late);
  }
  if (entry.sort == Sort::kernel) {
    cover(kernels_, entry, is_late);
  }
  cover(everything_, entry, is_late);
}

void Sweep::sort_strays() {
  const auto earlier = [](const Entry& a, const Entry& b) { return a.start_ns < b.start_ns; };
  const auto fresh = strays_.begin() + static_cast<std::ptrdiff_t>(sorted_strays_);
  if (!std::is_sorted(fresh, strays_.end(), earlier)) {
    std::stable_sort(fresh, strays_.end(), earlier);
  }
  std::inplace_merge(strays_.begin(), fresh, strays_.end(), earlier);
}

void Sweep::advance(std::vector<Tally>& tallies, bool all) {
  const std::size_t kept_entries = all ? 0 : std::size_t{1} << 16;
  ordered_count_ += ordered_.back().size();
  if (ordered_count_ + strays_.size() > kept_entries + (kept_entries / 4)) {
    sort_strays();
    auto stray = strays_.cbegin();
    const auto take_strays = [&](auto wanted) {
      for (; stray != strays_.cend() && wanted(); ++stray) {
        take(*stray, tallies);
      }
    };
    const auto is_over = [&](std::size_t leaving) {
      return ordered_count_ + static_cast<std::size_t>(strays_.cend() - stray) >=
             kept_entries + leaving;
    };
    for (; !ordered_.empty() && is_over(ordered_.front().size()); ordered_.pop_front()) {
      std::vector<Entry>& spare = spares_.emplace_back(std::move(ordered_.front()));
      ordered_count_ -= spare.size();
      for (const Entry& entry : spare) {
        take_strays([&] { return stray->start_ns < entry.start_ns; });
        take(entry, tallies);
      }
      spare.clear();
    }
    take_strays([&] { return is_over(ordered_count_ + 1); });
    strays_.erase(strays_.cbegin(), stray);
    sorted_strays_ = strays_.size();
  }
  if (all) {
    close_gap({}, tallies);
  }
  if (ordered_.empty() || !ordered_.back().empty()) {
    constexpr std::size_t max_spares = 8;
    spares_.resize(std::clamp<std::size_t>(spares_.size(), 1, max_spares));
    ordered_.push_back(std::move(spares_.back()));
    spares_.pop_back();
  }
}

Activity Sweep::activity() const {
  Activity activity = activity_;
  for (const std::uint32_t place : device_places_) {
    activity.devices.push_back(place != 0 ? devices_[place - 1].usage() : Usage{});
  }
  activity.kernels_ns = kernels_.total_ns();
  activity.commands_ns = std::max(commands_.total_ns(), activity.kernels_ns);
  activity.commands_and_builds_ns = std::max(everything_.total_ns(), activity.commands_ns);
  activity.first_ns = origin_ns_;
  activity.last_ns = std::max(work_until_ns_, last_moment_ns_);
  return activity;
}

}  // namespace kernlap::analyze
