#include "collect/range_timeline.hpp"

#include <algorithm>

#include "collect/range_join.hpp"

namespace kernlap::collect {
namespace {

using OpenNames = std::vector<RangeTimeline::Name>;

void open_name(OpenNames& names, model::Id name) {
  const auto found = std::ranges::find(names, name, &RangeTimeline::Name::id);
  if (found != names.end()) {
    ++found->open_ranges;
  } else {
    names.push_back({name, 1});
  }
}

void close_name(OpenNames& names, model::Id name) {
  const auto found = std::ranges::find(names, name, &RangeTimeline::Name::id);
  if (found != names.end() && --found->open_ranges == 0) {
    names.erase(found);
  }
}

}  // namespace

RangeTimeline::Range* RangeTimeline::find_or_add(std::uint64_t number) {
  const bool fits = ranges_.size() < max_open_ranges || ranges_.contains(number);
  return fits ? &ranges_[number] : nullptr;
}

void RangeTimeline::begin(std::uint64_t number, model::Id name, Ticks tick) {
  Range* range = find_or_add(number);
  if (range == nullptr || range->begin) {
    return;
  }
  range->begin = tick;
  range->name = name;
  changes_.push_back({tick, number, true});
  if (range->end) {
    changes_.push_back({std::max(tick, *range->end), number, false});
  }
  ++version_;
}

void RangeTimeline::end(std::uint64_t number, Ticks tick) {
  Range* range = find_or_add(number);
  if (range == nullptr || range->end) {
    return;
  }
  range->end = tick;
  if (range->begin) {
    changes_.push_back({std::max(tick, *range->begin), number, false});
    ++version_;
  }
}

void RangeTimeline::apply_changes() {
  // In the order of time, a change only has to make one new stretch at the end.
  std::ranges::stable_sort(changes_, {}, &Change::tick);
  for (const Change& change : changes_) {
    const auto before = std::prev(stretches_.upper_bound(change.tick));
    auto stretch = stretches_.try_emplace(change.tick, before->second).first;
    model::Id& name = ranges_[change.number].name;
    if (change.opens && stretch->second.size() >= max_names &&
        std::ranges::count(stretch->second, name, &Name::id) == 0) {
      name = too_many;
    }
    for (; stretch != stretches_.end(); ++stretch) {
      if (change.opens) {
        open_name(stretch->second, name);
      } else {
        close_name(stretch->second, name);
      }
    }
  }
  changes_.clear();
}

RangeTimeline::Stretch RangeTimeline::at(Ticks tick) {
  apply_changes();
  const auto next = stretches_.upper_bound(tick);
  const auto& [first_tick, names] = *std::prev(next);
  const Ticks last_tick =
      next != stretches_.end() ? record::advanced(next->first, -1) : record::latest_ticks;
  return {first_tick, last_tick, names};
}

void RangeTimeline::end_pass() {
  apply_changes();
  // A call is recorded when it returns, and then asks about the time at which it began.
  constexpr std::size_t kept_stretches = 16384;
  while (stretches_.size() > kept_stretches) {
    stretches_.erase(std::next(stretches_.begin()));
  }
}

}  // namespace kernlap::collect
