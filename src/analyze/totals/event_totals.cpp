#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {
namespace {

void add_slice(TrendSlice& sum, const TrendSlice& slice) {
  sum.start_ns = sum.count == 0 ? slice.start_ns : sum.start_ns;
  sum.count += slice.count;
  add_to(sum.total_ns, slice.total_ns);
  sum.least_ns = std::min(sum.least_ns, slice.least_ns);
}

/// Adds the slices that lie at the same share of their runs.
std::vector<TrendSlice> overlaid(const std::vector<TrendSlice>& one,
                                 const std::vector<TrendSlice>& other) {
  // With the lesser number of slices, both runs are in each. A very short run must not flatten a
  // long one, though.
  constexpr std::size_t enough_slices = 8;
  const std::size_t fewer = std::min(one.size(), other.size());
  std::vector<TrendSlice> sum(fewer >= enough_slices ? fewer : std::max(one.size(), other.size()));
  for (const std::vector<TrendSlice>* trend : {&one, &other}) {
    for (std::size_t index = 0; index < trend->size(); ++index) {
      add_slice(sum[index * sum.size() / trend->size()], (*trend)[index]);
    }
  }
  return sum;
}

}  // namespace

SizeTotals* EventTotals::totals_of_size(const model::Site& of) {
  const model::Site key{.dimensions = of.dimensions, .local = of.local, .global = of.global};
  if (const auto found = std::ranges::find(sizes, key, &SizeTotals::site); found != sizes.end()) {
    return &*found;
  }
  return sizes.size() < max_sizes ? &sizes.emplace_back(key) : nullptr;
}

void EventTotals::extend_trend(std::int64_t start_ns) {
  if (trend.size() == max_trend_slices) {
    for (std::size_t index = 0; index < trend.size() / 2; ++index) {
      TrendSlice merged = trend[2 * index];
      add_slice(merged, trend[(2 * index) + 1]);
      trend[index] = merged;
    }
    trend.resize(trend.size() / 2);
    trend_step *= 2;
  }
  trend.push_back({start_ns});
}

void EventTotals::merge(const EventTotals& other) {
  if (other.duration.count > 0 && (duration.count == 0 || other.first_start_ns < first_start_ns)) {
    first_start_ns = other.first_start_ns;
    first_ns = other.first_ns;
    first_lead_ns = other.first_lead_ns;
    may_miss_first = other.may_miss_first;
  }
  trend = overlaid(trend, other.trend);
  duration.merge(other.duration);
  for (auto counter : {&EventTotals::unfinished, &EventTotals::failed, &EventTotals::refused,
                       &EventTotals::suspect, &EventTotals::blocking, &EventTotals::bytes,
                       &EventTotals::timed_bytes, &EventTotals::tiny, &EventTotals::replayed,
                       &EventTotals::overlapping}) {
    this->*counter += other.*counter;
  }
  for (auto time : {&EventTotals::tiny_ns, &EventTotals::pageable_ns, &EventTotals::lead_ns,
                    &EventTotals::host_late_ns}) {
    add_to(this->*time, other.*time);
  }
  registers = std::max(registers, other.registers);
  shared_bytes = std::max(shared_bytes, other.shared_bytes);
  occupancy.merge(other.occupancy);
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const StageTotals& theirs = other.stages[stage];
    stages[stage].count += theirs.count;
    add_to(stages[stage].total_ns, theirs.total_ns);
    stages[stage].last_ns = theirs.count != 0 ? theirs.last_ns : stages[stage].last_ns;
  }
  for (const SizeTotals& theirs : other.sizes) {
    if (SizeTotals* ours = totals_of_size(theirs.site)) {
      ours->count += theirs.count;
      add_to(ours->total_ns, theirs.total_ns);
    }
  }
  least_value = std::min(least_value, other.least_value);
  most_value = std::max(most_value, other.most_value);
  if (other.least_value <= other.most_value && other.last_value_ns >= last_value_ns) {
    last_value = other.last_value;
    last_value_ns = other.last_value_ns;
  }
}

void GraphTotals::merge(const GraphTotals& other) {
  replays.merge(other.replays);
  kernels += other.kernels;
  transfers += other.transfers;
  add_to(device_ns, other.device_ns);
  add_to(call_ns, other.call_ns);
}

std::int64_t Usage::total_ns() const {
  std::int64_t total = 0;
  for (const std::int64_t part : busy_ns) {
    add_to(total, part);
  }
  return total;
}

void Usage::merge(const Usage& other) {
  Usage sum{.origin_ns = step_ns != 0 ? origin_ns : other.origin_ns,
            .step_ns = std::max(step_ns, other.step_ns)};
  for (const Usage* usage : {static_cast<const Usage*>(this), &other}) {
    for (std::size_t index = 0; usage->step_ns != 0 && index < usage->busy_ns.size(); ++index) {
      // Steps are powers of two, so the longer is a multiple of the shorter.
      const std::size_t place = index / static_cast<std::size_t>(sum.step_ns / usage->step_ns);
      sum.busy_ns.resize(std::max(sum.busy_ns.size(), place + 1));
      add_to(sum.busy_ns[place], usage->busy_ns[index]);
    }
  }
  *this = std::move(sum);
}

}  // namespace kernlap::analyze
