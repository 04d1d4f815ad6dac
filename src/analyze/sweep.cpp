#include "analyze/sweep.hpp"

namespace kernlap::analyze {

Sweep::Sweep(std::int64_t origin_ns)
    : origin_ns_(origin_ns),
      horizon_ns_(origin_ns),
      latest_ns_(origin_ns),
      kernels_(origin_ns),
      commands_(origin_ns),
      everything_(origin_ns) {}

[[gnu::always_inline]] inline void Sweep::note_gap(const Entry& entry, Tally& tally) {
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

[[gnu::always_inline]] inline void Sweep::cover(Coverage& coverage, const Entry& entry,
                                                bool is_late) {
  if (is_late) [[unlikely]] {
    activity_.is_exact = activity_.is_exact && entry.start_ns >= coverage.until_ns();
    coverage.add_late(entry.start_ns, entry.end_ns);
  } else {
    coverage.add(entry.start_ns, entry.end_ns);
  }
}

[[gnu::always_inline]] inline void Sweep::take(Entry entry, Tally& tally) {
  entry.start_ns = std::max(entry.start_ns, origin_ns_);
  entry.end_ns = std::max(entry.end_ns, origin_ns_);
  const bool is_late = entry.start_ns < horizon_ns_;
  horizon_ns_ = std::max(horizon_ns_, entry.start_ns);
  if (entry.sort >= Sort::span_begin) {
    // Wrapping: the sum is right once both ends of every span are in it.
    const auto idle = static_cast<std::uint64_t>(entry.start_ns - origin_ns_ -
                                                 everything_.before(entry.start_ns, is_late));
    tally.idle_ns = static_cast<std::int64_t>(static_cast<std::uint64_t>(tally.idle_ns) +
                                              (entry.sort == Sort::span_end ? idle : 0 - idle));
    return;
  }
  if (entry.sort != Sort::build) {
    const trace::Id device = tally.site.device;
    if (device >= device_places_.size() || device_places_[device] == 0) [[unlikely]] {
      device_places_.resize(std::max<std::size_t>(device_places_.size(), device + 1));
      devices_.emplace_back(origin_ns_);
      device_places_[device] = static_cast<std::uint32_t>(devices_.size());
    }
    note_gap(entry, tally);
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
        take(*stray, tallies[stray->tally]);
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
        take(entry, tallies[entry.tally]);
      }
      spare.clear();
    }
    take_strays([&] { return is_over(ordered_count_ + 1); });
    strays_.erase(strays_.cbegin(), stray);
    sorted_strays_ = strays_.size();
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
  activity.last_ns = std::max(everything_.until_ns(), horizon_ns_);
  return activity;
}

}  // namespace kernlap::analyze
