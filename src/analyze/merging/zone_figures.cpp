#include "analyze/merging/zone_figures.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "analyze/steps.hpp"

namespace kernlap::analyze {
namespace {

bool has_outer_zone(const std::vector<ZoneRow>& zones, const ZoneRow& zone, auto fits) {
  for (auto outer = zone.parent; outer; outer = zones[*outer].parent) {
    if (fits(zones[*outer])) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<OperatorRow> sum_operators(const std::vector<ZoneRow>& zones) {
  std::map<std::string_view, OperatorRow> by_name;
  for (const ZoneRow& zone : zones) {
    if (!zone.is_operator) {
      continue;
    }
    OperatorRow& row = by_name[zone.name];
    add_to(row.self_ns, zone.self_ns.value_or(0));
    add_to(row.self_device_ns, zone.self_device_ns);
    row.throughput.merge(zone.throughput);
    if (!has_outer_zone(zones, zone, [&](const ZoneRow& it) { return it.name == zone.name; })) {
      row.totals.merge(zone.totals);
      row.launches += zone.launches;
      add_to(row.device_ns, zone.device_ns);
    }
  }
  std::vector<OperatorRow> rows;
  rows.reserve(by_name.size());
  for (auto& [name, row] : by_name) {
    row.name = name;
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater(), [](const OperatorRow& row) {
    return std::pair(row.self_device_ns, row.self_ns);
  });
  return rows;
}

std::optional<Steps> find_steps(const TraceSummary& summary) {
  std::int64_t device_ns = 0;
  for (const std::vector<Row>* rows : {&summary.kernels, &summary.transfers}) {
    for (const Row& row : *rows) {
      add_to(device_ns, row.totals.duration.total_ns);
    }
  }
  std::vector<StepCandidate> candidates;
  candidates.reserve(summary.zones.size());
  for (const ZoneRow& zone : summary.zones) {
    candidates.push_back(
        {zone.name, zone.parent, zone.is_operator, zone.totals.count(), zone.device_ns});
  }
  const std::optional<std::string> name = find_step_name(candidates, device_ns);
  if (!name) {
    return std::nullopt;
  }
  Steps steps{.name = *name};
  const auto has_step_name = [&](const ZoneRow& zone) {
    return without_step_number(zone.name) == steps.name;
  };
  for (const ZoneRow& zone : summary.zones) {
    if (zone.totals.count() != 0 && has_step_name(zone) &&
        !has_outer_zone(summary.zones, zone, has_step_name)) {
      steps.totals.merge(zone.totals);
      steps.launches += zone.launches;
      add_to(steps.device_ns, zone.device_ns);
    }
  }
  return steps;
}

}  // namespace kernlap::analyze
