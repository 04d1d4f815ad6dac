#include "analyze/totals/call_site_estimator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace kernlap::analyze {
namespace {

std::uint64_t excess_over(std::uint64_t whole, std::uint64_t part) {
  return whole - std::min(whole, part);
}

/// Whole numbers in proportion to `weights` that sum to `amount`. Some weight is above 0.
std::vector<std::uint64_t> apportioned(std::uint64_t amount, const std::vector<double>& weights) {
  const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<std::uint64_t> parts;
  parts.reserve(weights.size());
  double weight_so_far = 0;
  std::uint64_t given = 0;
  for (const double weight : weights) {
    // Rounding the running sum, and not each part, keeps the total exact.
    weight_so_far += weight;
    const double due = std::round(static_cast<double>(amount) * (weight_so_far / all));
    const bool is_all_due = weight_so_far >= all || due >= static_cast<double>(amount);
    const std::uint64_t up_to = is_all_due ? amount : static_cast<std::uint64_t>(due);
    parts.push_back(up_to - given);
    given = up_to;
  }
  return parts;
}

/// Shares `amount` out by `weights`, or by `fallback` where those are all 0.
std::vector<std::uint64_t> apportioned(std::uint64_t amount, const std::vector<double>& weights,
                                       const std::vector<double>& fallback) {
  const bool has_weights = std::ranges::any_of(weights, [](double weight) { return weight > 0; });
  return apportioned(amount, has_weights ? weights : fallback);
}

/// Adds samples that are shaped like those that the distribution has.
void extend_distribution(Distribution& time, std::uint64_t count, std::uint64_t total_ns) {
  if (time.count == 0 || (count == 0 && total_ns == 0)) {
    return;
  }
  const double deviation = time.stddev().value_or(0);
  const std::vector<std::uint64_t> added =
      apportioned(count, std::vector<double>(time.bins.begin(), time.bins.end()));
  std::ranges::transform(time.bins, added, time.bins.begin(), std::plus());
  time.count += count;
  add_to(time.total_ns, static_cast<std::int64_t>(total_ns));
  time.shift_ns = time.total_ns / static_cast<std::int64_t>(time.count);
  time.squares = deviation * deviation * static_cast<double>(time.count - 1);
}

/// Shares out the timed events of `row` that had no stack, with their time and their bytes.
void add_unsampled_times(const EventTotals& row, std::span<EventTotals> parts,
                         const std::vector<double>& skipped) {
  std::uint64_t count = row.duration.count;
  auto total_ns = static_cast<std::uint64_t>(row.duration.total_ns);
  std::uint64_t bytes = row.timed_bytes;
  std::vector<double> timed;
  std::vector<double> weights;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Distribution& time = parts[index].duration;
    count = excess_over(count, time.count);
    total_ns = excess_over(total_ns, static_cast<std::uint64_t>(time.total_ns));
    bytes = excess_over(bytes, parts[index].timed_bytes);
    timed.push_back(static_cast<double>(time.count));
    weights.push_back(time.count != 0 ? skipped[index] : 0);
  }
  if (count == row.duration.count) {
    // No timed event had a stack, so nothing tells the stacks' times apart.
    parts.front().duration = row.duration;
    parts.front().bytes = row.bytes;
    parts.front().timed_bytes = row.timed_bytes;
    return;
  }
  if (count == 0) {
    return;
  }
  const std::vector<std::uint64_t> counts = apportioned(count, weights, timed);
  const std::vector<double> by_count(counts.begin(), counts.end());
  std::vector<double> by_time;
  std::vector<double> by_bytes;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const double factor = by_count[index] / std::max(timed[index], 1.0);
    by_time.push_back(factor * static_cast<double>(parts[index].duration.total_ns));
    by_bytes.push_back(factor * static_cast<double>(parts[index].timed_bytes));
  }
  const std::vector<std::uint64_t> times = apportioned(total_ns, by_time, by_count);
  const std::vector<std::uint64_t> sizes = apportioned(bytes, by_bytes, by_count);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    extend_distribution(parts[index].duration, counts[index], times[index]);
    parts[index].bytes += sizes[index];
    parts[index].timed_bytes += sizes[index];
  }
}

void add_unsampled_events(const EventTotals& row, std::span<EventTotals> parts,
                          const std::vector<double>& skipped) {
  std::vector<double> sampled;
  std::uint64_t unsampled = row.count();
  for (const EventTotals& part : parts) {
    sampled.push_back(static_cast<double>(part.count()));
    unsampled = excess_over(unsampled, part.count());
  }
  if (unsampled == 0) {
    return;
  }
  add_unsampled_times(row, parts, skipped);
  for (auto counter : {&EventTotals::unfinished, &EventTotals::failed, &EventTotals::suspect}) {
    std::uint64_t rest = row.*counter;
    for (const EventTotals& part : parts) {
      rest = excess_over(rest, part.*counter);
    }
    const std::vector<std::uint64_t> counts = apportioned(rest, skipped, sampled);
    for (std::size_t index = 0; index < parts.size(); ++index) {
      parts[index].*counter += counts[index];
    }
  }
  for (EventTotals& part : parts) {
    part.site.flags |= EventTotals::estimated;
  }
}

}  // namespace

EventTotals* CallSiteEstimator::sample(std::uint32_t row, std::uint64_t earlier_events,
                                       model::Id stack) {
  if (row >= rows_.size()) {
    rows_.resize(std::size_t{row} + 1);
  }
  RowSamples& of_row = rows_[row];
  const bool is_first = of_row.stacks.empty();
  std::uint32_t index = of_row.latest;
  if (is_first || samples_[index].totals.site.stack != stack) {
    const std::uint64_t key = (std::uint64_t{row} << 32) | stack;
    if (const auto found = indices_.find(key); found != indices_.end()) {
      index = found->second;
    } else if (samples_.size() < max_stacks) {
      index = static_cast<std::uint32_t>(samples_.size());
      indices_.emplace(key, index);
      of_row.stacks.push_back(index);
      samples_.emplace_back().totals.site.stack = stack;
    } else {
      return nullptr;
    }
  }
  // The events before a row's first sample have no earlier one to stand for them.
  samples_[is_first ? index : of_row.latest].skipped +=
      excess_over(earlier_events, of_row.accounted);
  of_row.latest = index;
  of_row.accounted = earlier_events + 1;
  return &samples_[index].totals;
}

std::vector<EventTotals> CallSiteEstimator::estimate(const std::vector<EventTotals>& rows) const {
  std::vector<EventTotals> parts;
  parts.reserve(samples_.size());
  for (std::size_t row_index = 0; row_index < rows_.size(); ++row_index) {
    const RowSamples& of_row = rows_[row_index];
    const EventTotals& row = rows[row_index];
    std::vector<double> skipped;
    for (const std::uint32_t index : of_row.stacks) {
      const StackSamples& samples = samples_[index];
      const std::uint64_t after_the_last =
          index == of_row.latest ? excess_over(row.count(), of_row.accounted) : 0;
      skipped.push_back(static_cast<double>(samples.skipped + after_the_last));
      EventTotals& part = parts.emplace_back(samples.totals);
      part.site = row.site;
      part.site.stack = samples.totals.site.stack;
      part.site.flags |= EventTotals::of_one_stack;
      part.registers = row.registers;
      part.shared_bytes = row.shared_bytes;
    }
    if (!skipped.empty()) {
      add_unsampled_events(row, std::span(parts).last(skipped.size()), skipped);
    }
  }
  return parts;
}

}  // namespace kernlap::analyze
