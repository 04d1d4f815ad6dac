#include "analyze/totals/memory_use.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace kernlap::analyze {
namespace {

/// Makes the series reach `time_ns`, with steps twice as long as often as that takes.
void extend_series(MemoryTotals& memory, std::int64_t time_ns) {
  constexpr std::int64_t max_steps = 128;
  std::vector<std::int64_t>& series = memory.most_bytes;
  for (; time_ns / memory.step_ns >= max_steps; memory.step_ns *= 2) {
    series.resize(series.size() + (series.size() % 2), memory.held_bytes);
    for (std::size_t step = 0; step < series.size() / 2; ++step) {
      series[step] = std::max(series[2 * step], series[(2 * step) + 1]);
    }
    series.resize(series.size() / 2);
  }
  const auto steps = static_cast<std::size_t>(time_ns / memory.step_ns) + 1;
  series.resize(std::max(series.size(), steps), memory.held_bytes);
}

void apply_memory_change(MemoryTotals& memory, std::int64_t time_ns, std::int64_t bytes) {
  extend_series(memory, time_ns);
  if (bytes < 0) {
    ++memory.releases;
    // What was taken before the recording began is given back without having been counted.
    memory.held_bytes = std::max<std::int64_t>(0, memory.held_bytes + bytes);
    return;
  }
  ++memory.allocations;
  add_to(memory.allocated_bytes, bytes);
  add_to(memory.held_bytes, bytes);
  memory.most_bytes.back() = std::max(memory.most_bytes.back(), memory.held_bytes);
  if (memory.held_bytes > memory.peak_bytes) {
    memory.peak_bytes = memory.held_bytes;
    memory.peak_ns = time_ns;
  }
}

}  // namespace

std::int64_t memory_change_of(const model::Span& span) {
  return std::abs(span.value) < 0x1p62 ? static_cast<std::int64_t>(span.value) : 0;
}

void MemoryUse::add(model::Id device, const model::Span& call) {
  constexpr std::size_t window_calls = std::size_t{1} << 16;
  if (const std::int64_t bytes = memory_change_of(call); bytes != 0) {
    waiting_.push_back({std::max(call.begin_ns, origin_ns_) - origin_ns_, bytes, device});
  }
  if (waiting_.size() == 2 * window_calls) {
    apply_earliest(window_calls);
  }
}

void MemoryUse::apply_earliest(std::size_t count) {
  std::ranges::stable_sort(waiting_, {}, &Change::time_ns);
  for (const Change& change : std::span(waiting_).first(count)) {
    MemoryTotals& memory = devices_[change.device];
    memory.device = change.device;
    apply_memory_change(memory, change.time_ns, change.bytes);
  }
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(count));
}

std::vector<MemoryTotals> MemoryUse::take_totals() {
  apply_earliest(waiting_.size());
  std::vector<MemoryTotals> totals;
  totals.reserve(devices_.size());
  for (auto& [device, memory] : devices_) {
    totals.push_back(std::move(memory));
  }
  return totals;
}

}  // namespace kernlap::analyze
