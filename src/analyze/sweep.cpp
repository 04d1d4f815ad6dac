#include "analyze/sweep.hpp"

namespace kernlap::analyze {

Sweep::Sweep(std::int64_t origin_ns)
    : origin_ns_(origin_ns),
      horizon_ns_(origin_ns),
      kernels_(origin_ns),
      commands_(origin_ns),
      everything_(origin_ns) {}

void Sweep::advance(std::vector<Tally>& tallies, bool all) {
  constexpr std::size_t kept_entries = std::size_t{1} << 16;
  if (!all && window_.size() < 3 * kept_entries) {
    return;
  }
  const auto earlier = [](const Entry& a, const Entry& b) { return a.start_ns < b.start_ns; };
  const auto unsorted =
      std::is_sorted_until(window_.begin() + static_cast<long>(sorted_ - (sorted_ > 0 ? 1 : 0)), window_.end(), earlier);
  if (unsorted != window_.end()) {
    std::stable_sort(unsorted, window_.end(), earlier);
    std::inplace_merge(window_.begin(), unsorted, window_.end(), earlier);
  }
  const auto kept = window_.end() - static_cast<long>(all ? 0 : kept_entries);
  std::for_each(window_.begin(), kept, [&](const Entry& entry) { take(entry, tallies[entry.tally]); });
  window_.erase(window_.begin(), kept);
  sorted_ = window_.size();
}

inline void Sweep::note_gap(const Entry& entry, Tally& tally) {
  const std::int64_t dry_ns = everything_.until_ns();
  if (entry.start_ns <= dry_ns) {
    return;
  }
  constexpr std::int64_t long_ns = 200'000;
  const std::int64_t call_ns = std::clamp(entry.call_ns, dry_ns, entry.start_ns);
  const bool host_was_late = call_ns - dry_ns >= long_ns;
  if (host_was_late && commands_.total_ns() != 0) {
    activity_.host_late_ns += call_ns - dry_ns;
  }
  if (entry.start_ns == tally.first_start_ns) {
    tally.first_lead_ns = entry.start_ns - call_ns;
    return;
  }
  const std::int64_t lead_ns = entry.start_ns - (host_was_late ? call_ns : dry_ns);
  tally.lead_ns += lead_ns;
  activity_.round_trip_ns += entry.call_ns >= dry_ns ? lead_ns : 0;
}

inline void Sweep::take(Entry entry, Tally& tally) {
  entry.start_ns = std::max(entry.start_ns, origin_ns_);
  entry.end_ns = std::max(entry.end_ns, origin_ns_);
  const bool is_late = entry.start_ns < horizon_ns_;
  horizon_ns_ = std::max(horizon_ns_, entry.start_ns);
  if (entry.sort >= Sort::span_begin) {
    // Wrapping: the sum is right once both ends of every span are in it.
    const auto idle = static_cast<std::uint64_t>(entry.start_ns - origin_ns_ - everything_.before(entry.start_ns, is_late));
    tally.idle_ns = static_cast<std::int64_t>(static_cast<std::uint64_t>(tally.idle_ns) +
                                              (entry.sort == Sort::span_end ? idle : 0 - idle));
    return;
  }
  const auto cover = [&](Coverage& coverage) {
    if (is_late) [[unlikely]] {
      activity_.is_exact = activity_.is_exact && entry.start_ns >= coverage.until_ns();
      coverage.add_late(entry.start_ns, entry.end_ns);
    } else {
      coverage.add(entry.start_ns, entry.end_ns);
    }
  };
  if (entry.sort != Sort::build) {
    const trace::Id device = tally.site.device;
    if (device >= device_places_.size() || device_places_[device] == 0) [[unlikely]] {
      device_places_.resize(std::max<std::size_t>(device_places_.size(), device + 1));
      devices_.emplace_back(origin_ns_);
      device_places_[device] = static_cast<std::uint32_t>(devices_.size());
    }
    note_gap(entry, tally);
    cover(devices_[device_places_[device] - 1]);
    cover(commands_);
  }
  if (entry.sort == Sort::kernel) {
    cover(kernels_);
  }
  cover(everything_);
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
  activity.last_ns = std::max(everything_.until_ns(), horizon_ns_);
  return activity;
}

}  // namespace kernlap::analyze
