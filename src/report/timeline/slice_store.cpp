#include "report/timeline/slice_store.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace kernlap::report::timeline {
namespace {

/// A short command is worth keeping if its call blocked the host for long.
std::int64_t longer_part_ns(const Slice& slice) {
  return std::max(slice.time.length_ns(), slice.owns_call ? slice.call.length_ns() : 0);
}

std::int64_t distance_ns(const Slice& slice, std::int64_t moment_ns) {
  const auto distance_of = [&](Stretch part) {
    return std::max({part.begin_ns - moment_ns, moment_ns - part.end_ns, std::int64_t{0}});
  };
  return std::min(distance_of(slice.time), distance_of(slice.owns_call ? slice.call : slice.time));
}

bool is_in_window(const Slice& slice, Stretch window) {
  return distance_ns(slice, middle_of(window)) < window.length_ns() / 2;
}

}  // namespace

bool SliceStore::is_wanted(const Slice& slice) const {
  return longer_part_ns(slice) >= shortest_ns_ ||
         std::ranges::any_of(windows_, [&](Stretch window) { return is_in_window(slice, window); });
}

void SliceStore::add(const Slice& slice) {
  ++slices_seen_;
  if (!is_wanted(slice)) {
    bundle_up(slice);
    return;
  }
  slices_.push_back(slice);
  if (slices_.size() > budget_.whole) {
    thin();
  }
}

bool SliceStore::shrink() {
  if (budget_.whole == 0) {
    return false;
  }
  budget_ = {budget_.whole / 2, budget_.long_slices / 2, budget_.window_slices / 2,
             budget_.bundles / 2};
  thin();
  widen_steps();
  return true;
}

void SliceStore::thin() {
  raise_shortest();
  for (Stretch& window : windows_) {
    narrow(window);
  }
  const auto unwanted =
      std::ranges::partition(slices_, [&](const Slice& slice) { return is_wanted(slice); });
  for (const Slice& slice : unwanted) {
    bundle_up(slice);
  }
  slices_.erase(unwanted.begin(), unwanted.end());
}

void SliceStore::raise_shortest() {
  if (slices_.size() <= budget_.long_slices) {
    return;
  }
  std::vector<std::int64_t> lengths_ns(slices_.size());
  std::ranges::transform(slices_, lengths_ns.begin(), longer_part_ns);
  const auto first_dropped = lengths_ns.begin() + static_cast<std::ptrdiff_t>(budget_.long_slices);
  std::ranges::nth_element(lengths_ns, first_dropped, std::greater());
  shortest_ns_ = std::max(shortest_ns_, *first_dropped + 1);
}

void SliceStore::narrow(Stretch& window) const {
  const std::int64_t middle_ns = middle_of(window);
  std::vector<std::int64_t> distances_ns;
  for (const Slice& slice : slices_) {
    if (longer_part_ns(slice) < shortest_ns_ && is_in_window(slice, window)) {
      distances_ns.push_back(distance_ns(slice, middle_ns));
    }
  }
  const std::size_t room = budget_.window_slices / windows_.size();
  if (distances_ns.size() > room) {
    const auto first_dropped = distances_ns.begin() + static_cast<std::ptrdiff_t>(room);
    std::ranges::nth_element(distances_ns, first_dropped);
    window = {middle_ns - *first_dropped, middle_ns + *first_dropped};
  }
}

void SliceStore::bundle_up(const Slice& slice) {
  const auto add_part = [&](Stretch time, Index lane) {
    add_bundle({time, 1, time.length_ns(), time.length_ns(), lane, slice.label});
  };
  add_part(slice.time, slice.lane);
  if (slice.owns_call) {
    add_part(slice.call, slice.call_lane);
  }
  widen_steps();
}

void SliceStore::add_bundle(const Bundle& bundle) {
  if (bundle.lane >= bundles_.size()) {
    bundles_.resize(std::size_t{bundle.lane} + 1);
  }
  Steps& steps = bundles_[bundle.lane];
  const std::int64_t step = bundle.time.begin_ns >> step_bits_;
  // Events come about in order, so nearly all of them belong to the latest step.
  const bool is_latest = !steps.empty() && steps.rbegin()->first == step;
  Bundle& sum = is_latest ? steps.rbegin()->second : steps[step];
  if (sum.count == 0) {
    sum = bundle;
    ++bundle_count_;
    return;
  }
  sum.time = hull_of(sum.time, bundle.time);
  sum.count += bundle.count;
  analyze::add_to(sum.total_ns, bundle.total_ns);
  if (bundle.longest_ns > sum.longest_ns) {
    sum.longest_ns = bundle.longest_ns;
    sum.label = bundle.label;
  }
}

void SliceStore::widen_steps() {
  while (bundle_count_ > budget_.bundles && (latest_time_ns >> step_bits_) != 0) {
    ++step_bits_;
    bundle_count_ = 0;
    for (const Steps& steps : std::exchange(bundles_, {})) {
      for (const auto& [step, bundle] : steps) {
        add_bundle(bundle);
      }
    }
  }
}

Events SliceStore::events() {
  Events events;
  if (shortest_ns_ != 0) {
    thin();
    events.shortest_ns = shortest_ns_;
    events.windows = windows_;
  }
  events.slices = slices_;
  // Of two slices that begin together, the longer one encloses the other, and comes first.
  std::ranges::sort(events.slices, {}, [](const Slice& slice) {
    return std::tuple(slice.lane, slice.time.begin_ns, -slice.time.end_ns, slice.label);
  });
  for (const Steps& steps : bundles_) {
    for (const auto& [step, bundle] : steps) {
      events.bundles.push_back(bundle);
    }
  }
  return events;
}

}  // namespace kernlap::report::timeline
