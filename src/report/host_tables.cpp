#include "report/host_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "model/kinds.hpp"
#include "report/cells.hpp"
#include "report/short_names.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {
namespace {

using analyze::Row;
using analyze::TraceSummary;
using base::format_count;
using base::format_time;

struct BuiltKernels {
  std::string_view first;
  std::set<std::string_view> all;
};
/// The labels of kernels, by the source and options of their program.
using KernelsByProgram = std::map<std::pair<std::uint64_t, std::string_view>, BuiltKernels>;

KernelsByProgram kernels_by_program(const TraceSummary& summary,
                                    const std::vector<std::string>& labels) {
  KernelsByProgram programs;
  for (std::size_t index = 0; index < summary.kernels.size(); ++index) {
    if (const std::optional<model::Program>& program = summary.kernels[index].program) {
      programs.try_emplace({program->source_hash, program->options}, BuiltKernels{labels[index]})
          .first->second.all.insert(labels[index]);
    }
  }
  return programs;
}

/// "build of saxpy +3". A row without a program has only its name.
std::string call_label(const Row& row, const KernelsByProgram& programs) {
  if (!row.program) {
    return row.name;
  }
  const auto found = programs.find({row.program->source_hash, row.program->options});
  if (found == programs.end()) {
    return fmt::format("{} of source {:06x}", row.name, row.program->source_hash >> 40);
  }
  const std::size_t others = found->second.all.size() - 1;
  return fmt::format("{} of {}{}", row.name, found->second.first,
                     others != 0 ? fmt::format(" +{}", others) : "");
}

std::vector<Cell> call_cells(const Row& row, const KernelsByProgram& programs) {
  std::string label = call_label(row, programs);
  if (!row.group.empty()) {
    label += fmt::format(" [{}]", row.group);
  }
  if (row.totals.failed != 0) {
    label += fmt::format(" ({} failed)", row.totals.failed);
  }
  const analyze::Distribution& time = row.totals.duration;
  return {label, count_cell(row.totals), time_cell(time.total()), time_cell(time.mean()),
          time_cell(time.max())};
}

void add_other_calls(Document& document, const TraceSummary& summary, std::size_t limit) {
  Table table{.header = {"other API call", "count", "total", "mean", "max"}, .topic = "calls"};
  std::size_t left_out = 0;
  for (const Row& row : summary.calls) {
    if (row.totals.blocking == row.totals.count()) {
      continue;
    }
    if (limit != 0 && table.rows.size() == limit) {
      ++left_out;
      continue;
    }
    std::vector<Cell>& cells = table.rows.emplace_back(call_cells(row, {}));
    if (row.totals.bytes != 0) {
      cells.push_back(bytes_cell(row.totals.bytes));
      if (table.header.size() < cells.size()) {
        table.header.emplace_back("allocated");
      }
    }
  }
  add_table(document, std::move(table), left_out);
}

/// A line of the table, which joins all events of one kind that came from one place.
struct SiteLine {
  const analyze::CallSite* longest = nullptr;
  std::set<std::string_view> names;
  std::uint64_t count = 0;
  std::optional<std::int64_t> total_ns;
  bool is_estimated = false;
};

std::vector<SiteLine> site_lines(const TraceSummary& summary) {
  std::map<std::pair<model::Kind, analyze::Place>, SiteLine> by_place;
  for (const analyze::CallSite& site : summary.call_sites) {
    SiteLine& line =
        by_place.try_emplace({site.kind, site.place}, SiteLine{.longest = &site}).first->second;
    line.names.insert(site.name);
    line.count += site.count;
    if (site.total_ns) {
      line.total_ns = line.total_ns.value_or(0);
      analyze::add_to(*line.total_ns, *site.total_ns);
    }
    line.is_estimated = line.is_estimated || site.is_estimated;
  }
  std::vector<SiteLine> lines;
  lines.reserve(by_place.size());
  for (auto& [key, line] : by_place) {
    lines.push_back(std::move(line));
  }
  std::ranges::stable_sort(lines, std::greater(), &SiteLine::total_ns);
  return lines;
}

/// Half of the room is kept for the device's work, which long calls of the host would else crowd
/// out.
void keep_longest_lines(std::vector<SiteLine>& lines, std::size_t room) {
  const auto is_command = [](const SiteLine& line) {
    return model::is_device_command(line.longest->kind);
  };
  const auto commands = static_cast<std::size_t>(std::ranges::count_if(lines, is_command));
  std::size_t room_for_calls = room - std::min(commands, (room + 1) / 2);
  std::vector<SiteLine> kept;
  for (SiteLine& line : lines) {
    if (kept.size() < room && (is_command(line) || room_for_calls != 0)) {
      room_for_calls -= is_command(line) ? 0 : 1;
      kept.push_back(std::move(line));
    }
  }
  lines = std::move(kept);
}

/// The name of the line's events, or else how many names they have.
Cell subject_of(const SiteLine& line, std::size_t width) {
  if (line.names.size() > 1) {
    return fmt::format("{} different {}s", format_count(line.names.size()),
                       model::to_string(line.longest->kind));
  }
  return name_cell(shorten_names({line.longest->name}, width).front(), line.longest->name);
}

/// The file and the line are what a reader looks up, so only the function's name is cut.
std::string place_within(analyze::Place place, std::size_t width) {
  constexpr std::size_t least_function_width = 12;
  const std::size_t whole = base::display_width(base::printable(analyze::describe(place)));
  if (whole > width && !place.function.empty()) {
    const std::string function = base::printable(analyze::function_label(place));
    const std::size_t rest = whole - base::display_width(function);
    place.function =
        base::fit_to_width(function, std::max(least_function_width, width - std::min(width, rest)));
  }
  return analyze::describe(place);
}

}  // namespace

void add_host_calls(Document& document, const TraceSummary& summary,
                    const std::vector<std::string>& kernel_labels, std::size_t limit) {
  const KernelsByProgram programs = kernels_by_program(summary, kernel_labels);
  for (const auto& [title, topic, rows] :
       {std::tuple("build", "builds", &summary.builds), {"host wait", "waits", &summary.waits}}) {
    Table table{.header = {title, "count", "total", "mean", "max"}, .topic = topic};
    const std::size_t shown = rows_within(limit, rows->size());
    for (const Row& row : std::span(*rows).first(shown)) {
      table.rows.push_back(call_cells(row, programs));
    }
    add_table(document, std::move(table), rows->size() - shown);
  }
  add_other_calls(document, summary, limit);
}

void add_call_sites(Document& document, const TraceSummary& summary, const LayoutOptions& options,
                    std::size_t limit) {
  std::vector<SiteLine> lines = site_lines(summary);
  const std::size_t all = lines.size();
  keep_longest_lines(lines, rows_within(limit, all));
  constexpr std::size_t figures_width = 20;
  const std::size_t text_width = std::max(options.width, 3 * figures_width) - figures_width;
  const std::size_t name_width = 2 * text_width / 5;
  Table table{
      .header = {"call site", "of", "count", "total"}, .text_columns = 2, .topic = "call_sites"};
  for (const SiteLine& line : lines) {
    const analyze::Place& place = line.longest->place;
    Cell site =
        name_cell(place_within(place, options.full_names ? options.width : text_width - name_width),
                  analyze::describe(place));
    site.subject = line.longest - summary.call_sites.data();
    table.rows.push_back({site, subject_of(line, name_width),
                          count_cell(line.count, line.is_estimated), time_cell(line.total_ns)});
    if (line.is_estimated) {
      table.note = "~ is an estimate from sampled stacks; run --stacks all counts exactly";
    }
  }
  add_table(document, std::move(table), all - lines.size());
}

void add_host_functions(Document& document, const TraceSummary& summary, std::size_t limit) {
  Table table{.header = {"host, as sampled", "running", "blocked"}, .topic = "samples"};
  const std::size_t shown = rows_within(limit, summary.host_functions.size());
  for (const analyze::HostFunction& function : std::span(summary.host_functions).first(shown)) {
    table.rows.push_back({analyze::describe(function.place), time_cell(function.running_ns),
                          time_cell(function.blocked_ns)});
  }
  add_table(document, std::move(table), summary.host_functions.size() - shown);
}

std::int64_t start_on_axis_ns(const TraceSummary& summary, const analyze::MemoryRow& memory) {
  const analyze::RunRow& run = summary.runs[memory.run];
  return run.start_ns - run.axis_start_ns;
}

void add_memory(Document& document, const TraceSummary& summary, std::size_t limit) {
  const std::size_t shown = rows_within(limit, summary.memory.size());
  for (const analyze::MemoryRow& row : std::span(summary.memory).first(shown)) {
    const analyze::MemoryTotals& memory = row.totals;
    if (memory.allocations == 0) {
      continue;
    }
    std::string text =
        fmt::format("peak {} at {}, {}, {} held at the end.",
                    base::format_bytes(static_cast<std::uint64_t>(memory.peak_bytes)),
                    format_time(start_on_axis_ns(summary, row) + memory.peak_ns),
                    base::counted(memory.allocations, "allocation", "allocations"),
                    base::format_bytes(static_cast<std::uint64_t>(memory.held_bytes)));
    if (summary.runs.size() > 1) {
      text += fmt::format(" This is {}, whose peak is the highest.", summary.runs[row.run].label());
    }
    const bool names_the_device = row.device_id && summary.devices.size() > 1;
    document.emplace_back(Paragraph{.text = text,
                                    .label = names_the_device
                                                 ? fmt::format("Device {} memory:", *row.device_id)
                                                 : "Device memory:",
                                    .topic = "memory"});
  }
}

}  // namespace kernlap::report
