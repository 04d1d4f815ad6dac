#include "analyze/tally.hpp"

namespace kernlap::analyze {

SizeTally* Tally::size_tally(const trace::Site& of) {
  const trace::Site key{.dimensions = of.dimensions, .local = of.local, .global = of.global};
  if (const auto found = std::ranges::find(sizes, key, &SizeTally::site); found != sizes.end()) {
    return &*found;
  }
  return sizes.size() < max_sizes ? &sizes.emplace_back(key) : nullptr;
}

void Tally::extend_trend(std::int64_t start_ns) {
  if (trend.size() == max_trend_slices) {
    for (std::size_t index = 0; index < trend.size() / 2; ++index) {
      TrendSlice merged = trend[2 * index];
      const TrendSlice& second = trend[(2 * index) + 1];
      merged.count += second.count;
      add_to(merged.total_ns, second.total_ns);
      merged.least_ns = std::min(merged.least_ns, second.least_ns);
      trend[index] = merged;
    }
    trend.resize(trend.size() / 2);
    trend_step *= 2;
  }
  trend.push_back({start_ns});
}

void Tally::merge(const Tally& other) {
  if (other.duration.count > 0 && trend.empty()) {
    trend = other.trend;
    trend_step = other.trend_step;
    first_start_ns = other.first_start_ns;
    first_ns = other.first_ns;
    first_lead_ns = other.first_lead_ns;
  }
  duration.merge(other.duration);
  for (auto counter : {&Tally::unfinished, &Tally::failed, &Tally::refused, &Tally::suspect,
                       &Tally::blocking, &Tally::bytes, &Tally::timed_bytes, &Tally::tiny}) {
    this->*counter += other.*counter;
  }
  for (auto time : {&Tally::tiny_ns, &Tally::pageable_ns, &Tally::lead_ns, &Tally::idle_ns}) {
    add_to(this->*time, other.*time);
  }
  registers = std::max(registers, other.registers);
  shared_bytes = std::max(shared_bytes, other.shared_bytes);
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const StageTally& theirs = other.stages[stage];
    stages[stage].count += theirs.count;
    add_to(stages[stage].total_ns, theirs.total_ns);
    stages[stage].last_ns = theirs.count != 0 ? theirs.last_ns : stages[stage].last_ns;
  }
  for (const SizeTally& theirs : other.sizes) {
    if (SizeTally* ours = size_tally(theirs.site)) {
      ours->count += theirs.count;
      add_to(ours->total_ns, theirs.total_ns);
    }
  }
  least_value = std::min(least_value, other.least_value);
  most_value = std::max(most_value, other.most_value);
  last_value = other.last_value;
}

std::int64_t Usage::total_ns() const {
  std::int64_t total = 0;
  for (const std::int64_t part : busy_ns) {
    add_to(total, part);
  }
  return total;
}

}  // namespace kernlap::analyze
