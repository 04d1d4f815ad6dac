#include "report/zone_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cells.hpp"
#include "report/device_tables.hpp"
#include "report/rank_tables.hpp"
#include "report/short_names.hpp"
#include "report/table_limits.hpp"
#include "report/zone_lines.hpp"

namespace kernlap::report {
namespace {

using analyze::TraceSummary;
using base::format_count;
using base::format_time;

/// Names that fit stay as they are, even where they look like C++.
std::vector<Cell> name_cells(const std::vector<std::string>& names, std::size_t width,
                             const LayoutOptions& options) {
  if (options.full_names) {
    return {names.begin(), names.end()};
  }
  const std::vector<std::string> brief = shorten_names(names, width);
  std::vector<Cell> cells;
  cells.reserve(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    const bool fits = base::display_width(base::printable(names[index])) <= width;
    cells.push_back(name_cell(fits ? names[index] : brief[index], names[index]));
  }
  return cells;
}

/// The indented names of zones, beside figures that take `wider_by` columns more than a kernel's.
std::vector<Cell> zone_name_cells(const std::vector<ZoneLine>& lines, std::size_t wider_by,
                                  const LayoutOptions& options) {
  std::vector<std::string> names;
  std::size_t deepest = 0;
  for (const ZoneLine& line : lines) {
    names.push_back(line.name);
    deepest = std::max(deepest, line.depth);
  }
  const std::size_t indent = indent_of(std::min<std::size_t>(deepest, 4));
  std::vector<Cell> cells =
      name_cells(names, kernel_name_width(options) - wider_by - indent, options);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    cells[index] = indented(std::move(cells[index]), lines[index].depth);
  }
  return cells;
}

/// A cell for each run, with the zone's time on the device or else on the host.
std::vector<Cell> cells_by_run(const ZoneLine& line, std::size_t runs, bool is_of_device) {
  std::vector<std::optional<std::int64_t>> times_ns(runs);
  for (const analyze::ZoneShare& share : line.shares) {
    if (is_of_device ? share.device_ns != 0 : share.host_ns.has_value()) {
      times_ns[share.run] = times_ns[share.run].value_or(0);
      analyze::add_to(*times_ns[share.run], is_of_device ? share.device_ns : *share.host_ns);
    }
  }
  std::vector<Cell> cells;
  cells.reserve(runs);
  for (const std::optional<std::int64_t>& ns : times_ns) {
    cells.push_back(time_cell(ns));
  }
  return cells;
}

std::string describe_steps(const analyze::Steps& steps) {
  const analyze::Distribution& time = steps.totals.duration;
  const std::uint64_t count = steps.totals.count();
  std::string text = fmt::format("{} × {}", format_count(count),
                                 base::fit_to_width(base::printable(steps.name), 32));
  if (time.count > 1) {
    text += fmt::format(", from {} to {}, mean {} {}", format_time(time.min()),
                        format_time(time.max()), format_time(time.mean()), spread_cell(time).text);
  } else if (time.count == 1) {
    text += fmt::format(", {}", format_time(time.total()));
  }
  if (steps.device_ns != 0) {
    text += fmt::format(", device {}{}",
                        format_time(steps.device_ns / static_cast<std::int64_t>(count)),
                        count > 1 ? " each" : "");
  }
  return text + '.';
}

}  // namespace

void add_zones(Document& document, const TraceSummary& summary, const LayoutOptions& options,
               std::size_t limit) {
  const auto [lines, left_out] = choose_zone_lines(summary, limit);
  const bool shows_own_time = std::ranges::any_of(lines, [](const ZoneLine& line) {
    return line.self_device_ns != 0 && line.self_device_ns != line.device_ns;
  });
  const std::vector<Cell> names = zone_name_cells(lines, shows_own_time ? 7 : 0, options);
  Table table{.header = {"zone", "count", "host", "self", "device", "launches"},
              .keeps_names_whole = options.full_names,
              .topic = "zones"};
  if (shows_own_time) {
    table.header.emplace_back("own");
  }
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const ZoneLine& line = lines[index];
    table.rows.push_back(
        {names[index], count_cell(line.count), time_cell(line.host_ns), time_cell(line.self_ns),
         time_cell_unless_zero(line.device_ns),
         line.launches != 0 ? count_cell(line.launches) : std::string(base::no_figure),
         time_cell_unless_zero(line.self_device_ns)});
  }
  add_table(document, std::move(table), left_out);
}

void add_zones_by_run(Document& document, const TraceSummary& summary, const LayoutOptions& options,
                      std::size_t limit) {
  // A terminal has room for few columns, and little for these tables unless --top asks for them.
  constexpr std::size_t most_printed_runs = 8;
  constexpr std::size_t most_cells = 50'000;
  const std::size_t runs = summary.runs.size();
  if (runs < 2 || (!options.is_for_page && (!options.top || runs > most_printed_runs))) {
    return;
  }
  const auto [lines, left_out] =
      choose_zone_lines(summary, rows_within(limit, std::max<std::size_t>(1, most_cells / runs)));
  const std::vector<Cell> names = zone_name_cells(lines, 0, options);
  const bool has_device_time =
      std::ranges::any_of(lines, [](const ZoneLine& line) { return line.device_ns != 0; });
  for (const bool is_of_device : {false, true}) {
    Table table{.header = {is_of_device ? "device time of zone" : "host time of zone"},
                .keeps_names_whole = options.full_names,
                .topic = is_of_device ? "zone_device_by_run" : "zone_host_by_run"};
    for (const analyze::RunRow& run : summary.runs) {
      table.header.push_back(short_label_of(run));
    }
    for (std::size_t index = 0; index < lines.size(); ++index) {
      std::vector<Cell>& row =
          table.rows.emplace_back(cells_by_run(lines[index], runs, is_of_device));
      row.insert(row.begin(), names[index]);
    }
    if (has_device_time || !is_of_device) {
      add_table(document, std::move(table), left_out);
    }
  }
}

void add_operators(Document& document, const TraceSummary& summary, const LayoutOptions& options,
                   std::size_t limit) {
  // Beside operators that launch work, those that only wrap them or make views are noise.
  const auto launching = static_cast<std::size_t>(std::ranges::count_if(
      summary.operators, [](const analyze::OperatorRow& row) { return row.self_device_ns != 0; }));
  const std::size_t wanted = options.top || launching == 0 ? summary.operators.size() : launching;
  const std::span shown = std::span(summary.operators).first(rows_within(limit, wanted));
  std::vector<std::string> names;
  bool shows_rates = false;
  for (const analyze::OperatorRow& row : shown) {
    names.push_back(row.name);
    shows_rates = shows_rates || row.throughput.device_ns != 0;
  }
  Table table{.header = {"operator", "count", "host", "device", "own"},
              .keeps_names_whole = options.full_names,
              .topic = "operators"};
  if (shows_rates) {
    table.header.insert(table.header.end(), {"FLOP/s", "B/s"});
  }
  const std::vector<Cell> cells =
      name_cells(names, kernel_name_width(options) - (shows_rates ? 5 : 0), options);
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const analyze::OperatorRow& row = shown[index];
    table.rows.push_back(
        {cells[index], count_cell(row.totals.count()), time_cell(row.totals.duration.total()),
         time_cell_unless_zero(row.device_ns), time_cell_unless_zero(row.self_device_ns),
         rate_cell(row.throughput.flops_per_second(), ""),
         rate_cell(row.throughput.bytes_per_second(), "")});
  }
  add_table(document, std::move(table), summary.operators.size() - shown.size());
}

void add_steps(Document& document, const TraceSummary& summary, std::size_t limit) {
  if (!summary.steps) {
    return;
  }
  const std::vector<analyze::StepTotals>& each = summary.steps->each;
  const std::size_t shown = rows_within(limit, each.size());
  Table table{.header = {"step", "host", "device", "launches"}, .topic = "steps"};
  for (const analyze::StepTotals& step : std::span(each).first(shown)) {
    table.rows.push_back({step.name, time_cell(step.host_ns), time_cell_unless_zero(step.device_ns),
                          count_cell(step.launches)});
  }
  if (summary.runs.size() > 1) {
    table.note = "host is the time of the slowest trace; device and launches are sums";
  }
  add_table(document, std::move(table), each.size() - shown);
  document.emplace_back(
      Paragraph{.text = describe_steps(*summary.steps), .label = "Steps:", .topic = "steps"});
}

}  // namespace kernlap::report
