#include "analyze/merging/merged_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analyze/findings/findings.hpp"
#include "model/kinds.hpp"
#include "model/selection.hpp"
#include "model/work_size.hpp"

namespace kernlap::analyze {
namespace {

bool stands_for_the_rest(const model::Site& site) {
  return (site.flags & EventTotals::overflow) != 0;
}

std::string row_name_of(const model::Catalog& catalog, const model::Site& site) {
  if (site.name != 0) {
    return catalog.names[site.name];
  }
  return stands_for_the_rest(site) ? "(other names)" : "(unknown)";
}

std::string size_label(const model::Site& site) {
  if (stands_for_the_rest(site)) {
    return "other sizes";
  }
  return site.kind == model::Kind::kernel ? model::format_work_size(site)
                                          : fmt::format("{} B", site.bytes);
}

std::string process_label(const model::Catalog& catalog, model::Id process) {
  const std::optional<std::int64_t> rank = catalog.runs[1].rank;
  const std::int64_t pid = catalog.processes[process].pid;
  return rank ? fmt::format("rank {} pid {}", *rank, pid) : fmt::format("pid {}", pid);
}

std::string zone_label(const model::Catalog& catalog, const model::Site& site) {
  if (stands_for_the_rest(site)) {
    return "other zones";
  }
  return site.zone != 0 ? model::zone_path(catalog, site.zone) : "no zone";
}

std::string step_label(const EventTotals& totals, std::span<const StepTotals> steps) {
  if (stands_for_the_rest(totals.site)) {
    return "other steps";
  }
  return totals.group != 0 ? steps[totals.group - 1].name : "no step";
}

std::string site_label(const model::Catalog& catalog, const model::Site& site) {
  if (site.stack == 0) {
    return model::is_device_command(site.kind) ? "no stack" : "";
  }
  return describe(place_of(catalog, call_site_frame(catalog, site.stack)));
}

std::string group_label(const model::Catalog& catalog, const EventTotals& totals, Grouping grouping,
                        std::span<const StepTotals> steps) {
  if (grouping == Grouping::site) {
    return site_label(catalog, totals.site);
  }
  if (!model::is_device_command(totals.site.kind)) {
    return {};
  }
  switch (grouping) {
    case Grouping::size:
      return size_label(totals.site);
    case Grouping::queue: {
      const model::Queue& queue = catalog.queues[totals.site.queue];
      return fmt::format("queue {} of {}", queue.number, process_label(catalog, queue.process));
    }
    case Grouping::process:
      return catalog.processes[totals.group].name + ' ' + process_label(catalog, totals.group);
    case Grouping::zone:
      return zone_label(catalog, totals.site);
    case Grouping::step:
      return step_label(totals, steps);
    case Grouping::site:
    case Grouping::none:
      break;
  }
  return {};
}

std::vector<Row>& list_for(TraceSummary& summary, model::Kind kind) {
  switch (kind) {
    case model::Kind::kernel:
      return summary.kernels;
    case model::Kind::transfer:
      return summary.transfers;
    case model::Kind::build:
      return summary.builds;
    case model::Kind::wait:
      return summary.waits;
    case model::Kind::counter:
      return summary.counters;
    case model::Kind::call:
      return summary.calls;
    default:
      return summary.instants;
  }
}

/// Stored totals have no occupancy, but they do have the sizes and resources that it follows from.
void derive_occupancy(EventTotals& totals, const model::Device& device) {
  if (totals.occupancy.mean() || totals.occupancy.known_grids != 0) {
    return;
  }
  for (const SizeTotals& size : totals.sizes) {
    model::Site site = size.site;
    site.registers = totals.registers;
    site.shared_bytes = totals.shared_bytes;
    totals.occupancy.add(site, device, size.count, size.total_ns);
  }
}

/// The result has the times of the run that slowed more, and the loss of both.
std::optional<Slowdown> combined(const std::optional<Slowdown>& one,
                                 const std::optional<Slowdown>& other) {
  if (!one || !other) {
    return one ? one : other;
  }
  const bool other_is_worse = other->late_ns - other->early_ns > one->late_ns - one->early_ns;
  Slowdown worse = other_is_worse ? *other : *one;
  worse.lost_ns = one->lost_ns + other->lost_ns;
  return worse;
}

}  // namespace

void MergedRows::add(std::size_t run, const model::Catalog& catalog, EventTotals totals,
                     std::optional<std::uint32_t> device_id, std::span<const StepTotals> steps) {
  const model::Site site = totals.site;
  const model::Program& program = catalog.programs[site.program];
  Row row{.name = row_name_of(catalog, site),
          .backend = catalog.backends[site.backend],
          .device_id = device_id,
          .program = site.program != 0 ? std::optional(program) : std::nullopt,
          .group = group_label(catalog, totals, grouping_, steps),
          .totals = std::move(totals),
          .runs = 1};
  if (site.kind == model::Kind::kernel) {
    row.slowdown = find_slowdown(row.totals);
    add_kernel_time(run, row);
    derive_occupancy(row.totals, catalog.devices[site.device]);
  }
  const auto [entry, is_new] =
      indices_.try_emplace({site.kind, site.direction, row.name, device_id, program.source_hash,
                            program.options, row.group},
                           rows_.size());
  if (is_new) {
    rows_.push_back(std::move(row));
    latest_runs_.push_back(run);
    return;
  }
  Row& merged = rows_[entry->second];
  merged.totals.merge(row.totals);
  merged.slowdown = combined(merged.slowdown, row.slowdown);
  merged.totals.site.flags |= site.flags & EventTotals::estimated;
  if (std::exchange(latest_runs_[entry->second], run) != run) {
    ++merged.runs;
  }
}

MergedRows::KernelKey MergedRows::kernel_key_of(const Row& row) const {
  return {row.name, std::string(size_group_of(row, grouping_))};
}

void MergedRows::add_kernel_time(std::size_t run, const Row& row) {
  std::vector<RunTime>& times = kernel_times_[kernel_key_of(row)];
  if (times.empty() || times.back().run != run) {
    times.push_back({.run = run});
  }
  add_to(times.back().total_ns, row.totals.duration.total_ns);
}

void MergedRows::set_imbalances(TraceSummary& summary) const {
  std::map<KernelKey, Imbalance> imbalances;
  for (const auto& [key, times] : kernel_times_) {
    const RunTime slowest = std::ranges::max(times, {}, &RunTime::total_ns);
    const RunTime fastest = std::ranges::min(times, {}, &RunTime::total_ns);
    const bool is_in_every_run = times.size() == summary.runs.size();
    Imbalance imbalance{.least_ns = is_in_every_run ? fastest.total_ns : 0,
                        .most_ns = slowest.total_ns,
                        .slowest_run = slowest.run};
    for (const RunTime& time : times) {
      add_to(imbalance.total_ns, time.total_ns);
    }
    imbalances.emplace_hint(imbalances.end(), key, imbalance);
  }
  for (Row& kernel : summary.kernels) {
    kernel.imbalance = imbalances.at(kernel_key_of(kernel));
  }
}

void MergedRows::move_into(TraceSummary& summary) {
  // Rows of equal time stay in the order of their keys, so that a report is the same every time.
  std::vector<std::size_t> order;
  order.reserve(indices_.size());
  for (const auto& [key, index] : indices_) {
    order.push_back(index);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return rows_[index].totals.duration.total_ns;
  });
  for (const std::size_t index : order) {
    Row& row = rows_[index];
    list_for(summary, row.totals.site.kind).push_back(std::move(row));
  }
  set_imbalances(summary);
}

}  // namespace kernlap::analyze
