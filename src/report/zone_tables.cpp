#include "report/zone_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "analyze/steps.hpp"
#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/device_tables.hpp"
#include "report/short_names.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {
namespace {

using analyze::TraceSummary;
using analyze::ZoneRow;
using base::format_count;
using base::format_time;

std::string time_unless_zero(std::int64_t ns) {
  return format_time(ns != 0 ? std::optional(ns) : std::nullopt);
}

/// Names that fit stay as they are, even where they look like C++.
std::vector<std::string> names_within(std::vector<std::string> names, std::size_t width,
                                      const LayoutOptions& options) {
  if (options.full_names) {
    return names;
  }
  const std::vector<std::string> brief = shorten_names(names, width);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (base::display_width(base::printable(names[index])) > width) {
      names[index] = brief[index];
    }
  }
  return names;
}

/// One or more zones that the table shows as one.
struct ZoneLine {
  std::string name;
  std::size_t parent = 0;
  std::size_t depth = 0;
  std::vector<std::size_t> children;
  bool is_shown = false;
  std::uint64_t count = 0;
  std::optional<std::int64_t> host_ns;
  std::optional<std::int64_t> self_ns;
  std::int64_t device_ns = 0;
  std::int64_t self_device_ns = 0;
  std::uint64_t launches = 0;

  void add(const ZoneRow& zone) {
    count += zone.totals.count();
    launches += zone.launches;
    analyze::add_to(device_ns, zone.device_ns);
    analyze::add_to(self_device_ns, zone.self_device_ns);
    if (zone.self_ns) {
      host_ns = host_ns.value_or(0);
      self_ns = self_ns.value_or(0);
      analyze::add_to(*host_ns, zone.totals.duration.total_ns);
      analyze::add_to(*self_ns, *zone.self_ns);
    }
  }
};

/// The first line is the root, which is not shown.
std::vector<ZoneLine> zone_lines(const TraceSummary& summary) {
  std::vector<ZoneLine> lines(1);
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> by_parent_and_name;
  std::vector<std::size_t> line_of_zone;
  for (const ZoneRow& zone : summary.zones) {
    const std::size_t parent = zone.parent ? line_of_zone[*zone.parent] : 0;
    if (zone.is_operator) {
      line_of_zone.push_back(parent);
      continue;
    }
    const bool is_step =
        summary.steps && analyze::without_step_number(zone.name) == summary.steps->name;
    const std::string_view name = is_step ? summary.steps->name : zone.name;
    const auto [entry, is_new] = by_parent_and_name.try_emplace({parent, name}, lines.size());
    if (is_new) {
      lines[parent].children.push_back(lines.size());
      lines.push_back({.name = std::string(name),
                       .parent = parent,
                       .depth = parent != 0 ? lines[parent].depth + 1 : 0});
    }
    lines[entry->second].add(zone);
    line_of_zone.push_back(entry->second);
  }
  return lines;
}

/// Marks the longest lines as shown, each with the lines around it, as far as the limit allows.
void choose_zone_lines(std::vector<ZoneLine>& lines, std::size_t limit) {
  std::vector<std::size_t> order(lines.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return std::max(lines[index].host_ns.value_or(0), lines[index].device_ns);
  });
  std::size_t room = rows_within(limit, order.size());
  for (const std::size_t index : order) {
    std::vector<std::size_t> missing;
    for (std::size_t at = index; at != 0 && !lines[at].is_shown; at = lines[at].parent) {
      missing.push_back(at);
    }
    if (missing.size() <= room) {
      room -= missing.size();
      std::ranges::for_each(missing, [&](std::size_t at) { lines[at].is_shown = true; });
    }
  }
}

void list_shown_lines(std::vector<ZoneLine>& lines, std::size_t parent,
                      std::vector<const ZoneLine*>& listed) {
  std::ranges::stable_sort(lines[parent].children, std::greater(),
                           [&](std::size_t index) { return lines[index].host_ns.value_or(0); });
  for (const std::size_t index : lines[parent].children) {
    if (lines[index].is_shown) {
      listed.push_back(&lines[index]);
      list_shown_lines(lines, index, listed);
    }
  }
}

std::string describe_steps(const analyze::Steps& steps) {
  const analyze::Distribution& time = steps.totals.duration;
  const std::uint64_t count = steps.totals.count();
  std::string text = fmt::format("{} × {}", format_count(count),
                                 base::fit_to_width(base::printable(steps.name), 32));
  if (time.count > 1) {
    text += fmt::format(", from {} to {}, mean {} {}", format_time(time.min()),
                        format_time(time.max()), format_time(time.mean()), spread_cell(time));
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
  std::vector<ZoneLine> lines = zone_lines(summary);
  choose_zone_lines(lines, limit);
  std::vector<const ZoneLine*> listed;
  list_shown_lines(lines, 0, listed);

  std::vector<std::string> names;
  std::size_t deepest = 0;
  bool shows_own_time = false;
  for (const ZoneLine* line : listed) {
    names.push_back(line->name);
    deepest = std::max(deepest, line->depth);
    shows_own_time =
        shows_own_time || (line->self_device_ns != 0 && line->self_device_ns != line->device_ns);
  }
  const std::size_t figures_width =
      (shows_own_time ? 7 : 0) + 2 * std::min<std::size_t>(deepest, 4);
  names = names_within(std::move(names), kernel_name_width(options) - figures_width, options);

  Table table{.header = {"zone", "count", "host", "self", "device", "launches"},
              .keeps_names_whole = options.full_names};
  if (shows_own_time) {
    table.header.emplace_back("own");
  }
  for (std::size_t index = 0; index < listed.size(); ++index) {
    const ZoneLine& line = *listed[index];
    table.rows.push_back(
        {std::string(2 * std::min<std::size_t>(line.depth, 16), ' ') + names[index],
         format_count(line.count), format_time(line.host_ns), format_time(line.self_ns),
         time_unless_zero(line.device_ns),
         line.launches != 0 ? format_count(line.launches) : std::string(base::no_figure),
         time_unless_zero(line.self_device_ns)});
  }
  add_table(document, std::move(table), lines.size() - 1 - listed.size());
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
              .keeps_names_whole = options.full_names};
  if (shows_rates) {
    table.header.insert(table.header.end(), {"FLOP/s", "B/s"});
  }
  names =
      names_within(std::move(names), kernel_name_width(options) - (shows_rates ? 5 : 0), options);
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const analyze::OperatorRow& row = shown[index];
    table.rows.push_back({names[index], format_count(row.totals.count()),
                          format_time(row.totals.duration.total()), time_unless_zero(row.device_ns),
                          time_unless_zero(row.self_device_ns),
                          base::format_rate(row.throughput.flops_per_second(), ""),
                          base::format_rate(row.throughput.bytes_per_second(), "")});
  }
  add_table(document, std::move(table), summary.operators.size() - shown.size());
}

void add_steps(Document& document, const TraceSummary& summary, std::size_t limit) {
  if (!summary.steps) {
    return;
  }
  const std::vector<analyze::StepTotals>& each = summary.steps->each;
  const std::size_t shown = rows_within(limit, each.size());
  Table table{{"step", "host", "device", "launches"}};
  for (const analyze::StepTotals& step : std::span(each).first(shown)) {
    table.rows.push_back({step.name, format_time(step.host_ns), time_unless_zero(step.device_ns),
                          format_count(step.launches)});
  }
  add_table(document, std::move(table), each.size() - shown);
  document.emplace_back(Paragraph{describe_steps(*summary.steps), "Steps:"});
}

}  // namespace kernlap::report
