#include "analyze/timeline/ordered_stream.hpp"

#include <algorithm>

namespace kernlap::analyze {

void OrderedStream::sort_strays() {
  const auto starts_earlier = [](const TimelineEvent& one, const TimelineEvent& other) {
    return one.start_ns < other.start_ns;
  };
  const auto unsorted = strays_.begin() + static_cast<std::ptrdiff_t>(sorted_strays_);
  if (!std::is_sorted(unsorted, strays_.end(), starts_earlier)) {
    std::stable_sort(unsorted, strays_.end(), starts_earlier);
  }
  std::inplace_merge(strays_.begin(), unsorted, strays_.end(), starts_earlier);
}

void OrderedStream::recycle_first_block() {
  constexpr std::size_t max_spare_blocks = 8;
  std::vector<TimelineEvent>& block = blocks_.front();
  events_in_blocks_ -= block.size();
  if (spare_blocks_.size() < max_spare_blocks) {
    block.clear();
    spare_blocks_.push_back(std::move(block));
  }
  blocks_.pop_front();
}

void OrderedStream::take(Arrivals& arrivals) {
  strays_.insert(strays_.end(), arrivals.strays.begin(), arrivals.strays.end());
  arrivals.strays.clear();
  if (arrivals.in_order.empty()) {
    return;
  }
  events_in_blocks_ += arrivals.in_order.size();
  blocks_.emplace_back().swap(arrivals.in_order);
  if (!spare_blocks_.empty()) {
    arrivals.in_order = std::move(spare_blocks_.back());
    spare_blocks_.pop_back();
  }
}

}  // namespace kernlap::analyze
