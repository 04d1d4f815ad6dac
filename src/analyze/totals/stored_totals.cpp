#include "analyze/totals/stored_totals.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "kernlap/error.hpp"

namespace kernlap::analyze {
namespace {

// Each of these templates serves both directions, because the two sides name their fields alike.

template <class To>
To converted_durations(const auto& from) {
  To to;
  to.count = from.count;
  to.total_ns = from.total_ns;
  to.least_ns = from.least_ns;
  to.most_ns = from.most_ns;
  to.shift_ns = from.shift_ns;
  to.squares = from.squares;
  to.pages = from.pages;
  to.bins = from.bins;
  return to;
}

template <class To>
To converted_row(const auto& from) {
  To to;
  to.site = from.site;
  to.duration = converted_durations<decltype(to.duration)>(from.duration);
  to.unfinished = from.unfinished;
  to.failed = from.failed;
  to.refused = from.refused;
  to.suspect = from.suspect;
  to.blocking = from.blocking;
  to.bytes = from.bytes;
  to.timed_bytes = from.timed_bytes;
  to.tiny = from.tiny;
  to.tiny_ns = from.tiny_ns;
  to.pageable_ns = from.pageable_ns;
  to.registers = from.registers;
  to.shared_bytes = from.shared_bytes;
  for (std::size_t index = 0; index < to.stages.size(); ++index) {
    const auto& stage = from.stages.at(index);
    to.stages.at(index) = {
        .count = stage.count, .total_ns = stage.total_ns, .last_ns = stage.last_ns};
  }
  for (const auto& size : from.sizes) {
    to.sizes.push_back({.site = size.site, .count = size.count, .total_ns = size.total_ns});
  }
  for (const auto& slice : from.trend) {
    to.trend.push_back({.start_ns = slice.start_ns,
                        .count = slice.count,
                        .total_ns = slice.total_ns,
                        .least_ns = slice.least_ns});
  }
  to.trend_step = from.trend_step;
  to.first_start_ns = from.first_start_ns;
  to.first_ns = from.first_ns;
  to.first_lead_ns = from.first_lead_ns;
  to.lead_ns = from.lead_ns;
  to.host_late_ns = from.host_late_ns;
  to.least_value = from.least_value;
  to.most_value = from.most_value;
  to.last_value = from.last_value;
  to.last_value_ns = from.last_value_ns;
  to.replayed = from.replayed;
  to.overlapping = from.overlapping;
  return to;
}

template <class To>
std::optional<To> converted_times(const auto& from) {
  if (!from) {
    return std::nullopt;
  }
  return To{.active_ns = from->active_ns,
            .compute_ns = from->compute_ns,
            .communication_ns = from->communication_ns,
            .exposed_communication_ns = from->exposed_communication_ns};
}

template <class To>
To converted_memory(const auto& from) {
  return {.device = from.device,
          .allocations = from.allocations,
          .releases = from.releases,
          .allocated_bytes = from.allocated_bytes,
          .held_bytes = from.held_bytes,
          .peak_bytes = from.peak_bytes,
          .peak_ns = from.peak_ns,
          .step_ns = from.step_ns,
          .most_bytes = from.most_bytes};
}

template <class To>
To converted_timeline(const auto& from) {
  To to;
  for (const auto& usage : from.devices) {
    to.devices.push_back(
        {.origin_ns = usage.origin_ns, .step_ns = usage.step_ns, .busy_ns = usage.busy_ns});
  }
  to.kernels_ns = from.kernels_ns;
  to.commands_ns = from.commands_ns;
  to.commands_and_builds_ns = from.commands_and_builds_ns;
  to.round_trip_ns = from.round_trip_ns;
  to.host_late_ns = from.host_late_ns;
  to.first_ns = from.first_ns;
  to.last_ns = from.last_ns;
  to.is_exact = from.is_exact;
  to.unrecorded_ns = from.unrecorded_ns;
  if (from.first_unrecorded) {
    to.first_unrecorded = {from.first_unrecorded->begin_ns, from.first_unrecorded->end_ns};
  }
  if (from.last_unrecorded) {
    to.last_unrecorded = {from.last_unrecorded->begin_ns, from.last_unrecorded->end_ns};
  }
  return to;
}

std::vector<const EventTotals*> longest_rows_first(const std::vector<EventTotals>& rows) {
  std::vector<const EventTotals*> sorted;
  sorted.reserve(rows.size());
  for (const EventTotals& row : rows) {
    sorted.push_back(&row);
  }
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const EventTotals* row) { return row->duration.total_ns; });
  return sorted;
}

}  // namespace

model::StoredTotals store_totals(
    const RunTotals& totals, const std::function<std::size_t(const model::StoredRow&)>& bytes_of,
    TotalsBudget budget) {
  model::StoredTotals stored;
  stored.timeline = converted_timeline<model::StoredTimeline>(totals.timeline);
  const std::vector<std::optional<DeviceTimes>>& times = totals.timeline.device_times;
  for (std::size_t id = 0; id < std::min(times.size(), stored.timeline.devices.size()); ++id) {
    stored.timeline.devices[id].times = converted_times<model::StoredDeviceTimes>(times[id]);
  }
  for (const MemoryTotals& memory : totals.memory) {
    stored.timeline.memory.push_back(converted_memory<model::StoredMemory>(memory));
  }
  for (const ZoneLoad& zone : totals.zones) {
    stored.zones.push_back({.launches = zone.launches, .device_ns = zone.device_ns});
  }
  std::size_t bytes = stored.zones.size() * sizeof(model::StoredZoneLoad);
  std::map<std::tuple<model::Kind, model::Direction, model::Id>, EventTotals> merged_rows;
  for (const EventTotals* row : longest_rows_first(totals.by_key)) {
    if (row->is_hidden() || (stored.rows.size() < budget.rows && bytes < budget.bytes)) {
      stored.rows.push_back(converted_row<model::StoredRow>(*row));
      bytes += bytes_of(stored.rows.back());
      continue;
    }
    const model::Site& site = row->site;
    EventTotals& merged = merged_rows[{site.kind, site.direction, site.device}];
    merged.site = {.kind = site.kind,
                   .backend = site.backend,
                   .direction = site.direction,
                   .flags = EventTotals::overflow,
                   .device = site.device};
    merged.merge(*row);
  }
  for (const auto& [key, merged] : merged_rows) {
    stored.rows.push_back(converted_row<model::StoredRow>(merged));
  }
  // The call sites of a name must sum to its row, so they are stored all or not at all.
  std::vector<model::StoredRow> by_stack;
  for (const EventTotals& row : totals.by_stack) {
    by_stack.push_back(converted_row<model::StoredRow>(row));
    bytes += bytes_of(by_stack.back());
  }
  if (stored.rows.size() + by_stack.size() <= budget.rows && bytes <= budget.bytes) {
    std::ranges::move(by_stack, std::back_inserter(stored.rows));
  }
  return stored;
}

RunTotals restore_totals(const model::StoredTotals& stored, const std::string& path) {
  RunTotals totals;
  totals.timeline = converted_timeline<TimelineTotals>(stored.timeline);
  for (const model::StoredUsage& usage : stored.timeline.devices) {
    totals.timeline.device_times.push_back(converted_times<DeviceTimes>(usage.times));
  }
  for (const model::StoredMemory& memory : stored.timeline.memory) {
    totals.memory.push_back(converted_memory<MemoryTotals>(memory));
  }
  for (const model::StoredZoneLoad& zone : stored.zones) {
    totals.zones.push_back({.launches = zone.launches, .device_ns = zone.device_ns});
  }
  for (const model::StoredRow& row : stored.rows) {
    std::vector<EventTotals>& rows =
        (row.site.flags & EventTotals::of_one_stack) != 0 ? totals.by_stack : totals.by_key;
    rows.push_back(converted_row<EventTotals>(row));
    if (!rows.back().duration.is_consistent()) {
      throw Error(path + ": the totals contradict themselves");
    }
  }
  return totals;
}

}  // namespace kernlap::analyze
