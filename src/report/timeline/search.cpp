#include "report/timeline/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace kernlap::report::timeline {
namespace {

std::int64_t length_of_slice(const Slice& slice) {
  return slice.time.length_ns();
}

double count_in(const std::vector<Bundle>& bundles) {
  double count = 0;
  for (const Bundle& bundle : bundles) {
    count += static_cast<double>(bundle.count);
  }
  return count;
}

}  // namespace

std::vector<Slice> Search::slices(const Filter& filter) const {
  const Legend& legend = picture_.legend;
  std::vector<Slice> found;
  for (const Slice& slice : picture_.events.slices) {
    if (overlap_ns(slice.time, within_) >= 0 &&
        filter(legend.lanes[slice.lane], legend.labels[slice.label], slice.time.length_ns())) {
      found.push_back(slice);
    }
  }
  std::ranges::stable_sort(found, {}, [](const Slice& slice) { return slice.time.begin_ns; });
  return found;
}

std::vector<Bundle> Search::bundles(const Filter& filter) const {
  const Legend& legend = picture_.legend;
  std::vector<Bundle> found;
  for (const Bundle& bundle : picture_.events.bundles) {
    // A bundle that reaches into a window has none of its events in there.
    const bool is_within =
        bundle.time.begin_ns >= within_.begin_ns && bundle.time.end_ns <= within_.end_ns;
    if (is_within &&
        filter(legend.lanes[bundle.lane], legend.labels[bundle.label], bundle.longest_ns)) {
      found.push_back(bundle);
    }
  }
  std::ranges::stable_sort(found, {}, [](const Bundle& bundle) { return bundle.time.begin_ns; });
  return found;
}

std::vector<Slice> Search::slices_and_bundles(const Filter& filter) const {
  std::vector<Slice> found = slices(filter);
  for (const Bundle& bundle : bundles(filter)) {
    const std::int64_t length_ns = std::min(bundle.total_ns, bundle.time.length_ns());
    found.push_back(
        {.time = {bundle.time.begin_ns, bundle.time.begin_ns + length_ns}, .lane = bundle.lane});
  }
  std::ranges::stable_sort(found, {}, [](const Slice& slice) { return slice.time.begin_ns; });
  return found;
}

View Search::view_around(Stretch time, double margin, std::optional<Slice> selected) const {
  constexpr double least_margin_ns = 500;
  const std::int64_t margin_ns =
      std::llround(std::max(margin * static_cast<double>(time.length_ns()), least_margin_ns));
  const Stretch& extent = picture_.extent;
  const std::int64_t begin_ns =
      std::clamp(time.begin_ns - margin_ns, extent.begin_ns, extent.end_ns - 1);
  return {{begin_ns, std::clamp(time.end_ns + margin_ns, begin_ns + 1, extent.end_ns)}, selected};
}

Stretch Search::time_to_show(const Slice& slice) const {
  const bool has_blocked = picture_.legend.lanes[slice.call_lane].style == Style::wait;
  return has_blocked ? hull_of(slice.time, slice.call) : slice.time;
}

View Search::part_of_bundles(const std::vector<Bundle>& bundles, std::size_t count) const {
  auto middle = bundles.begin();
  for (double left = count_in(bundles) / 2; left > static_cast<double>(middle->count); ++middle) {
    left -= static_cast<double>(middle->count);
  }
  const double share = static_cast<double>(count) / static_cast<double>(middle->count);
  const std::int64_t reach_ns =
      std::llround(std::min(share, 1.0) * static_cast<double>(middle->time.length_ns()) / 2);
  const std::int64_t middle_ns = middle_of(middle->time);
  return view_around({middle_ns - reach_ns, middle_ns + reach_ns}, 0, {});
}

std::optional<View> Search::weightiest(
    const Filter& filter, const std::function<std::int64_t(const Slice&)>& counted_ns) const {
  std::vector<std::pair<double, Slice>> weighed;
  double slices_ns = 0;
  for (const Slice& slice : slices(filter)) {
    const auto ns = static_cast<double>(counted_ns ? counted_ns(slice) : length_of_slice(slice));
    if (ns > 0) {
      weighed.emplace_back(ns, slice);
      slices_ns += ns;
    }
  }
  const std::vector<Bundle> bundled = counted_ns ? std::vector<Bundle>() : bundles(filter);
  double bundles_ns = 0;
  for (const Bundle& bundle : bundled) {
    bundles_ns += static_cast<double>(bundle.total_ns);
  }
  std::ranges::stable_sort(weighed, std::greater(), &std::pair<double, Slice>::first);
  double left_ns = (slices_ns + bundles_ns) / 2;
  for (const auto& [ns, slice] : weighed) {
    left_ns -= ns;
    if (left_ns <= 0) {
      return view_around(time_to_show(slice), 1.25, slice);
    }
  }
  constexpr std::size_t few = 4;
  return bundled.empty() ? std::nullopt : std::optional(part_of_bundles(bundled, few));
}

std::optional<View> Search::longest(const Filter& filter) const {
  const std::vector<Slice> found = slices(filter);
  if (found.empty()) {
    return std::nullopt;
  }
  const Slice& slice = *std::ranges::max_element(found, {}, length_of_slice);
  const auto holds_longer = [&](const Bundle& bundle) {
    return bundle.longest_ns > length_of_slice(slice);
  };
  if (std::ranges::any_of(bundles(filter), holds_longer)) {
    return std::nullopt;
  }
  return view_around(time_to_show(slice), 1, slice);
}

std::optional<View> Search::series(const Filter& filter, std::size_t count) const {
  std::vector<Slice> found = slices(filter);
  if (const std::vector<Bundle> bundled = bundles(filter);
      count_in(bundled) > static_cast<double>(found.size())) {
    return part_of_bundles(bundled, count);
  }
  if (found.empty()) {
    return std::nullopt;
  }
  // The events of several ranks or devices would make a series look quicker than it is.
  const auto group_of = [&](const Slice& slice) { return picture_.legend.lanes[slice.lane].group; };
  const Index group = group_of(found[found.size() / 2]);
  std::erase_if(found, [&](const Slice& slice) { return group_of(slice) != group; });

  count = std::min(count, found.size());
  const auto time_from = [&](std::size_t first) {
    return hull_of(time_to_show(found[first]), time_to_show(found[first + count - 1]));
  };
  std::vector<std::size_t> firsts(found.size() - count + 1);
  std::iota(firsts.begin(), firsts.end(), 0);
  std::ranges::stable_sort(firsts, {},
                           [&](std::size_t first) { return time_from(first).length_ns(); });
  const std::size_t usual = firsts[(firsts.size() - 1) / 2];
  const std::span members = std::span(found).subspan(usual, count);
  return view_around(time_from(usual), 0.1,
                     *std::ranges::max_element(members, {}, length_of_slice));
}

std::optional<View> Search::contrast(const Filter& filter) const {
  constexpr std::int64_t least_ratio = 3;
  constexpr std::size_t neighbours = 4;
  const std::vector<Slice> found = slices(filter);
  std::vector<std::size_t> jumps;
  for (std::size_t index = 1; index < found.size(); ++index) {
    const std::int64_t one_ns = length_of_slice(found[index - 1]);
    const std::int64_t next_ns = length_of_slice(found[index]);
    if (std::max(one_ns, next_ns) >= least_ratio * std::min(one_ns, next_ns)) {
      jumps.push_back(next_ns > one_ns ? index : index - 1);
    }
  }
  if (jumps.empty()) {
    return std::nullopt;
  }
  const std::size_t jump = jumps[jumps.size() / 2];
  const Slice& first = found[jump - std::min(jump, neighbours)];
  const Slice& last = found[std::min(jump + neighbours, found.size() - 1)];
  return view_around(hull_of(first.time, last.time), 0.05, found[jump]);
}

std::optional<View> Search::all(const Filter& filter) const {
  const std::vector<Slice> found = slices(filter);
  Stretch time{latest_time_ns, -latest_time_ns};
  for (const Slice& slice : found) {
    time = hull_of(time, slice.time);
  }
  for (const Bundle& bundle : bundles(filter)) {
    time = hull_of(time, bundle.time);
  }
  if (time.length_ns() < 0) {
    return std::nullopt;
  }
  return view_around(time, 0.03, found.empty() ? std::nullopt : std::optional(found.back()));
}

Cover::Cover(const std::vector<Slice>& slices) {
  for (const Slice& slice : slices) {
    if (!pieces_.empty() && slice.time.begin_ns <= pieces_.back().end_ns) {
      pieces_.back() = hull_of(pieces_.back(), slice.time);
    } else {
      pieces_.push_back(slice.time);
    }
  }
  for (const Stretch& piece : pieces_) {
    sums_ns_.push_back(sums_ns_.back() + piece.length_ns());
  }
}

std::int64_t Cover::before(std::int64_t time_ns) const {
  const auto next = std::ranges::upper_bound(pieces_, time_ns, {}, &Stretch::end_ns);
  const std::int64_t begun_ns =
      next != pieces_.end() ? std::max<std::int64_t>(time_ns - next->begin_ns, 0) : 0;
  return sums_ns_[next - pieces_.begin()] + begun_ns;
}

std::int64_t Cover::of(Stretch stretch) const {
  return before(stretch.end_ns) - before(stretch.begin_ns);
}

}  // namespace kernlap::report::timeline
