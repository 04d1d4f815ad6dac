#include "analyze/summary_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/totals/stored_totals.hpp"
#include "base/text/units.hpp"
#include "kernlap/error.hpp"
#include "model/work_size.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;

std::string group_label(const model::Catalog& catalog, const model::Site& site, Grouping grouping) {
  if (grouping == Grouping::none || (site.kind != Kind::kernel && site.kind != Kind::transfer)) {
    return {};
  }
  if (grouping == Grouping::size) {
    if ((site.flags & EventTotals::overflow) != 0) {
      return "other sizes";
    }
    return site.kind == Kind::kernel ? model::format_work_size(site)
                                     : fmt::format("{} B", site.bytes);
  }
  const model::Queue& queue = catalog.queues[site.queue];
  const model::Process& process =
      catalog.processes[grouping == Grouping::queue ? queue.process : site.call];
  const std::optional<std::int64_t> rank = catalog.runs[1].rank;
  const std::string owner =
      fmt::format("{}pid {}", rank ? fmt::format("rank {} ", *rank) : "", process.pid);
  return grouping == Grouping::queue ? fmt::format("queue {} of {}", queue.number, owner)
                                     : fmt::format("{} {}", process.name, owner);
}

std::vector<Row>& list_for(TraceSummary& summary, Kind kind) {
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

/// Sets the run's split, and the part of it that is shown.
void split_wall_time(const TimelineTotals& activity, const model::RunFacts& facts, RunRow& run) {
  const std::optional<Stretch>& first = activity.first_unrecorded;
  const std::optional<Stretch>& last = activity.last_unrecorded;
  const std::int64_t last_stretch_end_ns = last ? last->end_ns : model::missing;
  const std::int64_t end_ns = std::max({facts.end_ns.value_or(facts.start_ns), activity.last_ns,
                                        last_stretch_end_ns, facts.start_ns});
  const std::int64_t recorded_end_ns =
      std::clamp(open_stretch_begin(facts.progress, last).value_or(end_ns), facts.start_ns, end_ns);
  const std::int64_t recorded_ns =
      std::max<std::int64_t>(0, recorded_end_ns - facts.start_ns - activity.unrecorded_ns);
  run.split = {.kernels_ns = activity.kernels_ns,
               .transfers_ns = activity.commands_ns - activity.kernels_ns,
               .builds_ns = activity.commands_and_builds_ns - activity.commands_ns,
               .idle_ns = std::max<std::int64_t>(0, recorded_ns - activity.commands_and_builds_ns),
               .unrecorded_ns = activity.unrecorded_ns};
  add_to(run.split.unrecorded_ns, end_ns - recorded_end_ns);
  add_to(run.split.unrecorded_ns, facts.outside_window_ns);

  // The edges of a stretch are converted from ticks, so they can miss those of the run by a little.
  constexpr std::int64_t slack_ns = 10'000;
  const bool starts_unrecorded = first && first->begin_ns <= facts.start_ns + slack_ns;
  const bool ends_unrecorded = last && last->end_ns >= recorded_end_ns - slack_ns;
  run.shown = {(starts_unrecorded ? first->end_ns : facts.start_ns) - facts.axis_start_ns,
               (ends_unrecorded ? last->begin_ns : recorded_end_ns) - facts.axis_start_ns};
}

std::pair<std::string, std::string> imbalance_key(const Row& row, Grouping grouping) {
  return {row.name, std::string(size_group_of(row, grouping))};
}

Imbalance imbalance_of(const std::vector<std::pair<std::size_t, std::int64_t>>& by_run,
                       std::size_t all_runs) {
  const auto time_of = [](const auto& entry) { return entry.second; };
  const auto [slowest_run, most_ns] = *std::ranges::max_element(by_run, {}, time_of);
  Imbalance imbalance{
      .least_ns = by_run.size() < all_runs ? 0 : std::ranges::min(by_run, {}, time_of).second,
      .most_ns = most_ns,
      .slowest_run = slowest_run};
  for (const auto& [run, ns] : by_run) {
    add_to(imbalance.total_ns, ns);
  }
  return imbalance;
}

void add_slowdown(std::optional<Slowdown>& sum, const Slowdown& slowdown) {
  const double lost_ns = slowdown.lost_ns + (sum ? sum->lost_ns : 0);
  if (!sum || slowdown.late_ns - slowdown.early_ns > sum->late_ns - sum->early_ns) {
    sum = slowdown;
  }
  sum->lost_ns = lost_ns;
}

}  // namespace

SummaryBuilder::SummaryBuilder(Grouping grouping) {
  summary_.grouping = grouping;
}

void SummaryBuilder::begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& facts) {
  tallier_ = std::make_unique<TotalsAccumulator>(summary_.grouping, facts.start_ns, facts.to_ns);
}

void SummaryBuilder::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  tallier_->on_batch(catalog, batch);
}

void SummaryBuilder::end_run(const model::Catalog& catalog, model::RunFacts& facts) {
  if (tallier_ && facts.totals && summary_.grouping != Grouping::none) {
    throw Error(
        fmt::format("{}: a trace made with --summary-only cannot be regrouped", facts.path));
  }
  if (facts.totals) {
    add_run(catalog, facts, restore_totals(*facts.totals, facts.path));
    return;
  }
  tallier_->on_progress(catalog, facts.progress);
  add_run(catalog, facts, tallier_->take_totals(catalog, facts.progress.in_flight));
}

void SummaryBuilder::add_run(const model::Catalog& catalog, const model::RunFacts& facts,
                             RunTotals totals) {
  add_facts(catalog, totals.timeline, facts);
  add_devices(catalog, totals, facts);
  add_zones(catalog, totals);
  const std::optional<Stretch>& first_unrecorded = totals.timeline.first_unrecorded;
  const bool window_starts_late = facts.start_ns - facts.shift_ns > catalog.runs[1].start_ns;
  bool marks_its_gaps = first_unrecorded || facts.progress.unrecorded_since_ns;
  for (EventTotals& tally : totals.by_key) {
    note_overflow(tally, facts.path);
    if (tally.is_hidden()) {
      marks_its_gaps = true;
      summary_.hidden_launches += tally.site.kind == Kind::kernel ? tally.count() : 0;
      summary_.hidden_transfers += tally.site.kind == Kind::transfer ? tally.count() : 0;
    } else if (tally.site.kind != Kind::range && tally.count() + tally.refused != 0) {
      tally.may_miss_first = window_starts_late || (first_unrecorded && first_unrecorded->begin_ns <
                                                                            tally.first_start_ns);
      add_row(catalog, tally);
    }
  }
  if (facts.has_unmarked_gaps.value_or(facts.progress.partial && !marks_its_gaps)) {
    summary_.has_unmarked_gaps = true;
  }
}

void SummaryBuilder::add_facts(const model::Catalog& catalog, const TimelineTotals& activity,
                               const model::RunFacts& facts) {
  const model::Progress& progress = facts.progress;
  RunRow run{facts.path, catalog.runs[1], {}, progress.exit_status, facts.complete, facts.start_ns};
  for (model::Id id = 1; id < catalog.processes.end_id(); ++id) {
    run.processes.push_back(catalog.processes[id]);
  }
  split_wall_time(activity, facts, run);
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
  for (const model::Notice& notice : progress.notices) {
    model::add_notice(summary_.warnings, notice);
  }
  for (const model::Notice& notice : facts.reading_notices) {
    model::add_notice(summary_.warnings, notice);
  }
  for (const std::string& copy : facts.copies) {
    model::add_notice(summary_.warnings,
                      {"duplicate_trace", model::describe_copy(copy, facts.path)});
  }
  if (facts.damaged_chunks != 0) {
    model::add_notice(
        summary_.warnings,
        {"damaged",
         fmt::format("{}: {} damaged or missing, and left out. Counts are too low.", facts.path,
                     base::counted(facts.damaged_chunks, "chunk is", "chunks are"))});
  } else if (!facts.complete) {
    model::add_notice(
        summary_.warnings,
        {"incomplete", fmt::format("{} is incomplete: it is still being written, was cut short, or "
                                   "kernlap was killed. This is what it holds so far.",
                                   facts.path)});
  }
}

void SummaryBuilder::add_devices(const model::Catalog& catalog, const RunTotals& totals,
                                 const model::RunFacts& facts) {
  for (model::Id id = 1; id < catalog.devices.end_id(); ++id) {
    const std::uint32_t number = *device_numbers_.of(catalog, id);
    if (number == summary_.devices.size()) {
      summary_.devices.push_back({.device = catalog.devices[id],
                                  .backend = catalog.backends[catalog.devices[id].backend]});
    }
    DeviceRow& row = summary_.devices.at(number);
    if (id < totals.timeline.devices.size() && totals.timeline.devices[id].step_ns != 0) {
      const Usage& usage = totals.timeline.devices[id];
      ++row.runs;
      row.usage.merge(usage);
      add_to(row.busy_ns.emplace(row.busy_ns.value_or(0)), usage.total_ns());
    }
    const auto fit = std::ranges::find(facts.progress.clocks, id, &model::ClockFit::device);
    if (fit != facts.progress.clocks.end() &&
        (!row.clock || fit->uncertainty_ns > row.clock->uncertainty_ns)) {
      row.clock = *fit;
    }
  }
}

void SummaryBuilder::add_row(const model::Catalog& catalog, EventTotals& tally) {
  const model::Site site = tally.site;
  const model::Program& program = catalog.programs[site.program];
  Row row{.name = site.name != 0 ? catalog.names[site.name] : "(unknown)",
          .backend = catalog.backends[site.backend],
          .device_id =
              device_numbers_.of(catalog, site.device < catalog.devices.end_id() ? site.device : 0),
          .program = site.program != 0 ? std::optional(program) : std::nullopt,
          .group = group_label(catalog, site, summary_.grouping)};
  if (site.name == 0 && (site.flags & EventTotals::overflow) != 0) {
    row.name = "(other names)";
  }
  std::optional<Slowdown> slowdown;
  if (site.kind == Kind::kernel) {
    summary_.launches.timed += tally.duration.count;
    summary_.launches.unfinished += tally.unfinished;
    summary_.launches.failed += tally.failed + tally.refused;
    summary_.launches.suspect += tally.suspect;
    slowdown = find_slowdown(tally);
    auto& by_run = kernel_totals_[imbalance_key(row, summary_.grouping)].by_run;
    if (const std::size_t run = summary_.runs.size() - 1;
        by_run.empty() || by_run.back().first != run) {
      by_run.emplace_back(run, 0);
    }
    add_to(by_run.back().second, tally.duration.total_ns);
  }
  const auto [place, is_new] =
      places_.try_emplace({site.kind, site.direction, row.name, row.device_id, program.source_hash,
                           program.options, row.group},
                          rows_.size());
  if (is_new) {
    row.totals = std::move(tally);
    rows_.push_back(std::move(row));
  } else {
    rows_[place->second].totals.merge(tally);
  }
  Row& merged = rows_[place->second];
  ++merged.runs;
  if (slowdown) {
    add_slowdown(merged.slowdown, *slowdown);
  }
}

void SummaryBuilder::note_overflow(const EventTotals& tally, const std::string& path) {
  if ((tally.site.flags & EventTotals::overflow) == 0) {
    return;
  }
  const std::string message =
      summary_.grouping == Grouping::size
          ? fmt::format(
                "--by size gives at most {} rows for a trace. Further sizes share one row for "
                "each name, so the totals stay right. Choose kernels with --include.",
                base::format_count(TotalsAccumulator::max_size_rows))
          : fmt::format(
                "{} had more rows than --summary-only stores. The shortest share the row "
                "\"(other names)\", so the totals stay right; the shortest zones have no time.",
                path);
  model::add_notice(summary_.warnings, {"rows_merged", message});
}

void SummaryBuilder::add_imbalances() {
  for (Row& row : summary_.kernels) {
    SumsOfOneRun& totals = kernel_totals_.at(imbalance_key(row, summary_.grouping));
    if (!totals.imbalance) {
      totals.imbalance = imbalance_of(totals.by_run, summary_.runs.size());
    }
    row.imbalance = *totals.imbalance;
  }
}

void SummaryBuilder::add_zones(const model::Catalog& catalog, const RunTotals& totals) {
  std::vector<std::size_t> nodes(catalog.zones.end_id());
  for (model::Id id = 1; id < catalog.zones.end_id(); ++id) {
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
  for (const EventTotals& tally : totals.by_key) {
    if (tally.site.kind == Kind::range && tally.site.zone != 0) {
      ZoneNode& node = zones_[nodes[tally.site.zone]];
      node.row.totals.merge(tally);
      add_to(node.nested_ns,
             (tally.site.flags & model::Site::unnested) == 0 ? tally.duration.total_ns : 0);
    }
  }
}

void SummaryBuilder::credit_started_ranges() {
  // A launch's path ends in the started ranges that were open. Inside a zone or another range,
  // such a part of a path has no time of its own; the range's time is in a row at the top level.
  std::vector<std::size_t> outermost(zones_.size());
  for (std::size_t index = 1; index < zones_.size(); ++index) {
    const ZoneRow& part = zones_[index].row;
    outermost[index] = *part.parent == 0 ? index : outermost[*part.parent];
    const auto found = zones_[0].children.find(part.name);
    if (part.totals.count() != 0 || found == zones_[0].children.end() ||
        found->second == outermost[index]) {
      continue;
    }
    if (ZoneNode& range = zones_[found->second];
        range.row.totals.count() != 0 && range.nested_ns == 0) {
      range.row.launches += part.launches;
      add_to(range.row.device_ns, part.device_ns);
    }
  }
}

void SummaryBuilder::list_zones() {
  std::vector<char> is_used(zones_.size());
  for (ZoneNode& node : zones_) {
    node.row.self_ns = node.row.totals.duration.total();
    node.row.self_host_late_ns = node.row.totals.host_late_ns;
  }
  for (std::size_t index = zones_.size(); --index > 0;) {
    const ZoneRow& row = zones_[index].row;
    ZoneRow& parent = zones_[*row.parent].row;
    parent.launches += row.launches;
    add_to(parent.device_ns, row.device_ns);
    if (parent.self_ns) {
      parent.self_ns = std::max<std::int64_t>(0, *parent.self_ns - zones_[index].nested_ns);
    }
    parent.self_host_late_ns =
        std::max<std::int64_t>(0, parent.self_host_late_ns - row.totals.host_late_ns);
    if (is_used[index] != 0 || row.totals.count() != 0 || row.launches != 0 || row.device_ns != 0) {
      is_used[index] = is_used[*row.parent] = 1;
    }
  }
  credit_started_ranges();
  const auto walk = [&](const auto& self, std::size_t node, std::optional<std::size_t> listed,
                        std::size_t depth) -> void {
    std::vector<std::size_t> children;
    for (const auto& [name, child] : zones_[node].children) {
      if (is_used[child] != 0) {
        children.push_back(child);
      }
    }
    std::ranges::stable_sort(children, std::greater(), [&](std::size_t child) {
      return zones_[child].row.totals.duration.total_ns;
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

TraceSummary SummaryBuilder::finish() {
  const auto runs = std::max<std::int64_t>(1, std::ssize(summary_.runs));
  std::vector<std::size_t> order;
  order.reserve(places_.size());
  for (const auto& [key, place] : places_) {
    order.push_back(place);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t place) {
    return rows_[place].totals.duration.total_ns;
  });
  for (const std::size_t place : order) {
    Row& row = rows_[place];
    list_for(summary_, row.totals.site.kind).push_back(std::move(row));
  }
  add_imbalances();
  list_zones();
  for (const auto part : {&WallSplit::kernels_ns, &WallSplit::transfers_ns, &WallSplit::builds_ns,
                          &WallSplit::idle_ns, &WallSplit::unrecorded_ns}) {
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
      for (std::int64_t& busy_ns : device.usage.busy_ns) {
        busy_ns /= static_cast<std::int64_t>(device.runs);
      }
    }
  }
  add_warnings(summary_);
  summary_.findings = find_faults(summary_);
  return std::move(summary_);
}

TraceSummary summarize(const model::Catalog& catalog, RunTotals totals,
                       const model::Progress& progress, Grouping grouping,
                       const std::string& path) {
  const std::int64_t start_ns = catalog.runs[1].start_ns;
  const model::RunFacts facts{.path = path,
                              .axis_start_ns = start_ns,
                              .start_ns = start_ns,
                              .end_ns = std::max(progress.now_ns, start_ns),
                              .progress = progress};
  SummaryBuilder builder(grouping);
  builder.add_run(catalog, facts, std::move(totals));
  return builder.finish();
}

}  // namespace kernlap::analyze
