#include "report/summary_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analyze/warnings.hpp"
#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cause_tables.hpp"
#include "report/cells.hpp"
#include "report/device_tables.hpp"
#include "report/host_tables.hpp"
#include "report/lead.hpp"
#include "report/rank_tables.hpp"
#include "report/shown_part.hpp"
#include "report/table_limits.hpp"
#include "report/zone_tables.hpp"

namespace kernlap::report {
namespace {

using analyze::Row;
using analyze::TraceSummary;
using base::format_count;
using base::format_time;

/// Unless the user says how many rows to show, a report has the first of these limits under which
/// it takes no more lines than a tall screen has, or else the last.
constexpr std::size_t screen_lines = 90;
constexpr auto fitted_limits = std::to_array<TableLimits>({
    {.kernels = 20, .transfers = 20, .operators = 20, .zones = 40, .others = 5},
    {.kernels = 20, .transfers = 5, .operators = 10, .zones = 12, .others = 5},
    {.kernels = 15, .transfers = 4, .operators = 10, .zones = 8, .others = 3},
    {.kernels = 12, .transfers = 3, .operators = 8, .zones = 6, .others = 3},
    {.kernels = 10, .transfers = 3, .operators = 8, .zones = 5, .others = 2},
    {.kernels = 10, .transfers = 2, .operators = 6, .zones = 4, .others = 2},
    {.kernels = 8, .transfers = 2, .operators = 5, .zones = 3, .others = 1},
    {.kernels = 6, .transfers = 1, .operators = 4, .zones = 2, .others = 1},
});

void add_counters(Document& document, const TraceSummary& summary, std::size_t limit) {
  Table table{.header = {"counter or instant", "count", "min", "max", "last"}, .topic = "counters"};
  for (const Row& row : summary.counters) {
    const auto value = [&](double number) {
      return row.totals.least_value <= row.totals.most_value
                 ? Cell(fmt::format("{:.10g}", number), number)
                 : Cell(std::string(base::no_figure));
    };
    table.rows.push_back({row.name, count_cell(row.totals.count()), value(row.totals.least_value),
                          value(row.totals.most_value), value(row.totals.last_value)});
  }
  for (const Row& row : summary.instants) {
    table.rows.push_back({row.name, count_cell(row.totals.count())});
  }
  add_cut_table(document, std::move(table), limit);
}

void add_wall_time(Document& document, const TraceSummary& summary) {
  const analyze::WallSplit& split = summary.split;
  Paragraph wall{.text = format_time(split.wall_ns()) + (summary.runs.size() > 1 ? " a run" : ""),
                 .label = "Wall time",
                 .topic = "wall_time"};
  if (std::ranges::any_of(summary.devices, [](const analyze::DeviceRow& device) {
        return device.busy_ns.has_value();
      })) {
    const std::int64_t busy_ns = split.kernels_ns + split.transfers_ns;
    wall.text += fmt::format(
        ", device busy {}{} ({})", summary.busy_is_exact ? "" : "about ", format_time(busy_ns),
        base::format_share(static_cast<double>(busy_ns), static_cast<double>(split.wall_ns())));
    wall.parts = {{"kernels", "kernels", split.kernels_ns},
                  {"transfers", "transfers", split.transfers_ns},
                  {"builds", "builds", split.builds_ns},
                  {"idle", summary.has_unmarked_gaps ? "idle or left out" : "idle", split.idle_ns}};
  }
  for (const TimePart& part : wall.parts) {
    wall.text += fmt::format("{} {} {}", &part == wall.parts.data() ? ':' : ',', part.name,
                             format_time(part.ns));
  }
  wall.text += '.';
  document.emplace_back(std::move(wall));
  add_shown_part(document, summary);
  add_note_on_sums(document, summary);
}

void add_launches(Document& document, const TraceSummary& summary) {
  const analyze::Launches& launches = summary.launches;
  std::string text =
      fmt::format("{} seen, {} timed", format_count(launches.seen()), format_count(launches.timed));
  for (const auto& [count, word] : {std::pair(launches.unfinished, "unfinished"),
                                    {launches.failed, "failed"},
                                    {launches.suspect, "suspect"},
                                    {launches.dropped, "dropped"}}) {
    text += count != 0 ? fmt::format(", {} {}", format_count(count), word) : "";
  }
  if (analyze::may_have_missed_launches(summary)) {
    text += "; there may have been more, as a warning tells";
  } else if (launches.seen() == launches.timed) {
    text += ", none lost or suspect";
  }
  text += summary.partial ? " (of a part of the run)." : ".";
  if (summary.cost_ns > 0) {
    text += fmt::format(" kernlap's own cost: about {} in all, apart from stacks and samples.",
                        format_time(summary.cost_ns));
  }
  document.emplace_back(Paragraph{.text = text, .label = "Launches:", .topic = "launches"});
}

Document lay_out(const TraceSummary& summary, const LayoutOptions& options,
                 const DeviceTables& devices, const TableLimits& limits) {
  Document document;
  devices.add_to(document, limits);
  add_runs(document, summary, limits.kernels);
  add_imbalances(document, summary, options, limits.transfers);
  add_communication(document, summary, limits.kernels);
  add_host_calls(document, summary, devices.kernel_labels(), limits.others);
  // Under that grouping the rows themselves name their call sites, and the samples join them.
  if (summary.grouping != analyze::Grouping::site) {
    add_call_sites(document, summary, options, std::min(limits.operators, 2 * limits.others));
  }
  if (summary.grouping == analyze::Grouping::site || limits.others == 0) {
    add_host_functions(document, summary, limits.others);
  }
  add_operators(document, summary, options, limits.operators);
  add_zones(document, summary, options, limits.zones);
  add_zones_by_run(document, summary, options, limits.zones);
  add_counters(document, summary, limits.transfers);
  add_steps(document, summary, limits.kernels);
  add_memory(document, summary, limits.transfers);
  add_wall_time(document, summary);
  add_launches(document, summary);
  add_idle_time(document, summary, limits.kernels);
  if (summary.findings.empty() || options.is_for_page) {
    add_lead(document, summary, devices.kernel_labels());
  }
  add_findings(document, summary);
  add_warnings(document, summary.warnings);
  return document;
}

}  // namespace

std::string device_title(const TraceSummary& summary, std::optional<std::uint32_t> id) {
  if (!id) {
    return "Unknown device";
  }
  const analyze::DeviceRow& row = summary.devices[*id];
  std::string title =
      fmt::format("Device {}: {} ({}", *id,
                  base::fit_to_width(base::printable(row.device.name), 64), row.backend.name);
  title += row.busy_ns ? ", busy " + format_time(row.busy_ns) : "";
  if (const std::string users = users_of(summary, row); !users.empty()) {
    title += (row.runs == 1 ? " in " : " as the ") + users;
  }
  title += row.clock ? ", clock fit ±" + format_time(row.clock->uncertainty_ns) : "";
  return title + ')';
}

void add_warnings(Document& document, const std::vector<model::Notice>& warnings) {
  for (const model::Notice& warning : warnings) {
    document.emplace_back(Paragraph{fmt::format("{} [{}]", warning.message, warning.code),
                                    "warning:", true, "warning"});
  }
}

Document summary_document(const TraceSummary& summary, const LayoutOptions& options) {
  const DeviceTables devices(summary, options);
  if (const std::optional<std::size_t> top = options.top) {
    return lay_out(
        summary, options, devices,
        {.kernels = *top, .transfers = *top, .operators = *top, .zones = 2 * *top, .others = *top});
  }
  // Whoever asks for a grouping or for whole names wants the rows of kernels, however long.
  const bool keeps_kernels = summary.grouping != analyze::Grouping::none || options.full_names;
  Document document;
  for (TableLimits limits : fitted_limits) {
    limits.kernels = keeps_kernels ? fitted_limits.front().kernels : limits.kernels;
    document = lay_out(summary, options, devices, limits);
    const std::string text = to_text(document, {.width = options.width});
    if (static_cast<std::size_t>(std::ranges::count(text, '\n')) <= screen_lines) {
      break;
    }
  }
  return document;
}

}  // namespace kernlap::report
