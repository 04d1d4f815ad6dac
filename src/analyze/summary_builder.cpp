#include "analyze/summary_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/units.hpp"
#include "kernlap/error.hpp"

namespace kernlap::analyze {
namespace {

using trace::Kind;

std::string group_label(const trace::Catalog& catalog, const trace::Site& site, Grouping grouping) {
  if (grouping == Grouping::none || (site.kind != Kind::kernel && site.kind != Kind::transfer)) {
    return {};
  }
  if (grouping == Grouping::size) {
    return site.kind == Kind::kernel ? format_work_size(site) : fmt::format("{} B", site.bytes);
  }
  const trace::Queue& queue = catalog.queues[site.queue];
  const trace::Process& process =
      catalog.processes[grouping == Grouping::queue ? queue.process : site.call];
  const std::optional<std::int64_t> rank = catalog.runs[1].rank;
  const std::string owner =
      fmt::format("{}pid {}", rank ? fmt::format("rank {} ", *rank) : "", process.pid);
  return grouping == Grouping::queue ? fmt::format("queue {} of {}", queue.number, owner)
                                     : fmt::format("{} {}", process.name, owner);
}

std::vector<Row>& list_for(Summary& summary, Kind kind) {
  switch (kind) {
    case Kind::kernel:
      return summary.kernels;
    case Kind::transfer:
      return summary.transfers;
    case Kind::build:
      return summary.builds;
    case Kind::wait:
      return summary.waits;
    case Kind::counter:
      return summary.counters;
    default:
      return summary.instants;
  }
}

}  // namespace

SummaryBuilder::SummaryBuilder(Grouping grouping) {
  summary_.grouping = grouping;
}

void SummaryBuilder::begin_run(const trace::Catalog& /*catalog*/, const RunFacts& facts) {
  tallier_ = std::make_unique<Tallier>(summary_.grouping, facts.start_ns);
}

void SummaryBuilder::on_batch(const trace::Catalog& catalog, const trace::Batch& batch) {
  tallier_->on_batch(catalog, batch);
}

void SummaryBuilder::end_run(const trace::Catalog& catalog, RunFacts& facts) {
  if (tallier_ && facts.totals && summary_.grouping != Grouping::none) {
    throw Error(
        fmt::format("{}: a trace made with --summary-only cannot be regrouped", facts.path));
  }
  Totals totals = facts.totals ? std::move(*facts.totals)
                               : tallier_->take_totals(catalog, facts.progress.in_flight);
  add_facts(catalog, totals.activity, facts);
  add_devices(catalog, totals, facts);
  add_zones(catalog, totals);
  for (Tally& tally : totals.tallies) {
    if (tally.site.kind != Kind::range && tally.count() + tally.refused != 0) {
      add_row(catalog, tally);
    }
  }
}

void SummaryBuilder::add_facts(const trace::Catalog& catalog, const Activity& activity,
                               const RunFacts& facts) {
  const trace::Progress& progress = facts.progress;
  RunRow run{facts.path, catalog.runs[1], {}, progress.exit_status, facts.complete, facts.start_ns};
  for (trace::Id id = 1; id < catalog.processes.end_id(); ++id) {
    run.processes.push_back(catalog.processes[id]);
  }
  const std::int64_t end_ns =
      std::max({facts.end_ns.value_or(facts.start_ns), activity.last_ns, facts.start_ns});
  run.split = {
      activity.kernels_ns, activity.commands_ns - activity.kernels_ns,
      activity.commands_and_builds_ns - activity.commands_ns,
      std::max<std::int64_t>(0, end_ns - facts.start_ns - activity.commands_and_builds_ns)};
  summary_.runs.push_back(std::move(run));
  summary_.complete = summary_.complete && facts.complete;
  summary_.partial = summary_.partial || progress.partial;
  summary_.busy_is_exact = summary_.busy_is_exact && activity.is_exact;
  summary_.launches.dropped += progress.dropped_kernels;
  summary_.dropped_others += progress.dropped_others;
  add_to(summary_.round_trip_ns, activity.round_trip_ns);
  add_to(summary_.host_late_ns, activity.host_late_ns);
  if (progress.cost_ns >= 0) {
    add_to(summary_.cost_ns.emplace(summary_.cost_ns.value_or(0)), *progress.cost_ns);
  }
  for (const trace::Notice& notice : progress.notices) {
    trace::add_notice(summary_.warnings, notice);
  }
  if (facts.damaged_chunks != 0) {
    trace::add_notice(
        summary_.warnings,
        {"damaged",
         fmt::format("{}: {} damaged or missing, and left out. Counts are too low.", facts.path,
                     counted(facts.damaged_chunks, "chunk is", "chunks are"))});
  } else if (!facts.complete) {
    trace::add_notice(
        summary_.warnings,
        {"incomplete", fmt::format("{} is incomplete: it is still being written, was cut short, or "
                                   "kernlap was killed. This is what it holds so far.",
                                   facts.path)});
  }
}

void SummaryBuilder::add_devices(const trace::Catalog& catalog, const Totals& totals,
                                 const RunFacts& facts) {
  for (trace::Id id = 1; id < catalog.devices.end_id(); ++id) {
    const std::uint32_t number = *device_numbers_.of(catalog, id);
    if (number == summary_.devices.size()) {
      summary_.devices.push_back({.device = catalog.devices[id]});
    }
    DeviceRow& row = summary_.devices.at(number);
    ++row.runs;
    if (id < totals.activity.devices.size() && totals.activity.devices[id].step_ns != 0) {
      const Usage& usage = totals.activity.devices[id];
      row.usage = row.busy_ns ? row.usage : usage;
      add_to(row.busy_ns.emplace(row.busy_ns.value_or(0)), usage.total_ns());
    }
    const auto fit = std::ranges::find(facts.progress.clocks, id, &trace::ClockFit::device);
    if (fit != facts.progress.clocks.end() &&
        (!row.clock || fit->uncertainty_ns > row.clock->uncertainty_ns)) {
      row.clock = *fit;
    }
  }
}

void SummaryBuilder::add_row(const trace::Catalog& catalog, Tally& tally) {
  const trace::Site site = tally.site;
  const trace::Program& program = catalog.programs[site.program];
  Row row{.name = site.name != 0 ? catalog.names[site.name] : "(unknown)",
          .device_id =
              device_numbers_.of(catalog, site.device < catalog.devices.end_id() ? site.device : 0),
          .program = site.program != 0 ? std::optional(program) : std::nullopt,
          .group = group_label(catalog, site, summary_.grouping)};
  const std::int64_t total_ns = tally.duration.total_ns;
  if (site.kind == Kind::kernel) {
    add_to(summary_.runs.back().kernel_total_ns, total_ns);
    summary_.launches.timed += tally.duration.count;
    summary_.launches.unfinished += tally.unfinished;
    summary_.launches.failed += tally.failed + tally.refused;
    summary_.launches.suspect += tally.suspect;
  }
  const auto [place, is_new] =
      places_.try_emplace({site.kind, site.direction, row.name, row.device_id, program.source_hash,
                           program.options, row.group},
                          rows_.size());
  if (is_new) {
    row.tally = std::move(tally);
    rows_.push_back(std::move(row));
  } else {
    rows_[place->second].tally.merge(tally);
  }
  Imbalance& shares = rows_[place->second].imbalance;
  shares.least_ns = shares.runs == 0 ? total_ns : std::min(shares.least_ns, total_ns);
  if (shares.runs++ == 0 || total_ns > shares.most_ns) {
    shares.most_ns = total_ns;
    shares.slowest_run = summary_.runs.size() - 1;
  }
}

void SummaryBuilder::add_zones(const trace::Catalog& catalog, const Totals& totals) {
  std::vector<std::size_t> nodes(catalog.zones.end_id());
  for (trace::Id id = 1; id < catalog.zones.end_id(); ++id) {
    const std::size_t parent = nodes[catalog.zones[id].parent];
    const std::string& name = catalog.names[catalog.zones[id].name];
    nodes[id] = zones_[parent].children.try_emplace(name, zones_.size()).first->second;
    if (nodes[id] == zones_.size()) {
      zones_.push_back({.row = {.name = name, .parent = parent}});
    }
    if (id < totals.zones.size()) {
      zones_[nodes[id]].row.launches += totals.zones[id].launches;
      add_to(zones_[nodes[id]].row.device_ns, totals.zones[id].device_ns);
    }
  }
  for (const Tally& tally : totals.tallies) {
    if (tally.site.kind == Kind::range && tally.site.zone != 0) {
      ZoneNode& node = zones_[nodes[tally.site.zone]];
      node.row.tally.merge(tally);
      add_to(node.nested_ns,
             (tally.site.flags & trace::Site::unnested) == 0 ? tally.duration.total_ns : 0);
    }
  }
}

void SummaryBuilder::list_zones() {
  std::vector<char> is_used(zones_.size());
  for (ZoneNode& node : zones_) {
    node.row.self_ns = node.row.tally.duration.total();
    node.row.self_idle_ns = node.row.tally.idle_ns;
  }
  for (std::size_t index = zones_.size(); --index > 0;) {
    const ZoneRow& row = zones_[index].row;
    ZoneRow& parent = zones_[*row.parent].row;
    parent.launches += row.launches;
    add_to(parent.device_ns, row.device_ns);
    if (parent.self_ns) {
      parent.self_ns = std::max<std::int64_t>(0, *parent.self_ns - zones_[index].nested_ns);
    }
    parent.self_idle_ns = std::max<std::int64_t>(0, parent.self_idle_ns - row.tally.idle_ns);
    if (is_used[index] != 0 || row.tally.count() != 0 || row.launches != 0 || row.device_ns != 0) {
      is_used[index] = is_used[*row.parent] = 1;
    }
  }
  const auto walk = [&](const auto& self, std::size_t node, std::optional<std::size_t> listed,
                        std::size_t depth) -> void {
    std::vector<std::size_t> children;
    for (const auto& [name, child] : zones_[node].children) {
      if (is_used[child] != 0) {
        children.push_back(child);
      }
    }
    std::ranges::stable_sort(children, std::greater(), [&](std::size_t child) {
      return zones_[child].row.tally.duration.total_ns;
    });
    for (const std::size_t child : children) {
      ZoneRow& row = summary_.zones.emplace_back(std::move(zones_[child].row));
      row.parent = listed;
      row.depth = depth;
      self(self, child, summary_.zones.size() - 1, depth + 1);
    }
  };
  walk(walk, 0, std::nullopt, 0);
}

Summary SummaryBuilder::finish() {
  const auto runs = std::max<std::int64_t>(1, std::ssize(summary_.runs));
  std::vector<std::size_t> order;
  order.reserve(places_.size());
  for (const auto& [key, place] : places_) {
    order.push_back(place);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t place) { return rows_[place].tally.duration.total_ns; });
  for (const std::size_t place : order) {
    Row& row = rows_[place];
    row.imbalance.least_ns = row.imbalance.runs < summary_.runs.size() ? 0 : row.imbalance.least_ns;
    list_for(summary_, row.tally.site.kind).push_back(std::move(row));
  }
  list_zones();
  for (const auto part : {&WallSplit::kernels_ns, &WallSplit::transfers_ns, &WallSplit::builds_ns,
                          &WallSplit::idle_ns}) {
    for (const RunRow& run : summary_.runs) {
      summary_.split.*part += run.split.*part / runs;
    }
  }
  summary_.round_trip_ns /= runs;
  summary_.host_late_ns /= runs;
  if (summary_.cost_ns) {
    *summary_.cost_ns /= runs;
  }
  for (DeviceRow& device : summary_.devices) {
    if (device.busy_ns) {
      *device.busy_ns /= static_cast<std::int64_t>(device.runs);
    }
  }
  add_warnings(summary_);
  summary_.findings = find_faults(summary_);
  return std::move(summary_);
}

Summary summarize(const std::vector<std::string>& paths, const Filter& filter, Grouping grouping,
                  const std::function<void(double)>& on_progress) {
  SummaryBuilder builder(grouping);
  read_traces(find_traces(paths), filter, builder, on_progress);
  return builder.finish();
}

Summary summarize(const trace::Catalog& catalog, Totals totals, const trace::Progress& progress,
                  Grouping grouping, const std::string& path) {
  const std::int64_t start_ns = catalog.runs[1].start_ns;
  RunFacts facts{.path = path,
                 .axis_start_ns = start_ns,
                 .start_ns = start_ns,
                 .end_ns = std::max(progress.now_ns, start_ns),
                 .progress = progress,
                 .totals = std::move(totals)};
  SummaryBuilder builder(grouping);
  builder.end_run(catalog, facts);
  return builder.finish();
}

}  // namespace kernlap::analyze
