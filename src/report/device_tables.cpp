#include "report/device_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cells.hpp"
#include "report/row_labels.hpp"

namespace kernlap::report {
namespace {

using analyze::Row;
using base::format_count;
using base::format_time;

std::size_t column_width(const Table& table, std::size_t column) {
  std::size_t width = base::display_width(table.header[column]);
  for (const std::vector<Cell>& row : table.rows) {
    width = std::max(width, base::display_width(row[column].text));
  }
  return width;
}

/// The rows whose name leaves no room for the figures, which then take a line of their own.
std::size_t rows_on_two_lines(const Table& table, std::size_t width) {
  std::size_t figures = 0;
  for (std::size_t column = 1; column < table.header.size(); ++column) {
    figures += 1 + column_width(table, column);
  }
  return std::ranges::count_if(table.rows, [&](const std::vector<Cell>& row) {
    return base::display_width(row[0].text) + figures > width;
  });
}

void remove_column(Table& table, std::string_view title) {
  const auto column = std::ranges::find(table.header, title) - table.header.begin();
  table.header.erase(table.header.begin() + column);
  for (std::vector<Cell>& row : table.rows) {
    row.erase(row.begin() + column);
  }
}

/// Where many names are long, it leaves out the least telling statistics until each row fits on one
/// line. The figure that the rows are sorted by stays.
void make_room_for_names(Table& table, const LayoutOptions& options) {
  const auto are_many = [&](std::size_t rows) { return 3 * rows > table.rows.size(); };
  if (options.full_names || options.is_for_page ||
      !are_many(rows_on_two_lines(table, options.width))) {
    return;
  }
  std::vector<std::string_view> spare_columns{"min", "p99", "max", "median"};
  std::ranges::replace(spare_columns, std::string_view(options.sort), std::string_view("mean"));
  Table narrow = table;
  for (const std::string_view title : spare_columns) {
    if (rows_on_two_lines(narrow, options.width) != 0) {
      remove_column(narrow, title);
    }
  }
  if (!are_many(rows_on_two_lines(narrow, options.width))) {
    table = std::move(narrow);
  }
}

bool has_mostly_small_grids(const Row& kernel) {
  const analyze::OccupancyTotals& occupancy = kernel.totals.occupancy;
  return occupancy.small_grids != 0 &&
         occupancy.small_grid_ns >= kernel.totals.duration.total_ns / 2;
}

std::vector<Cell> occupancy_cells(const Row& kernel, const model::Device& device) {
  constexpr auto limiter_words =
      std::to_array<const char*>({"none", "size", "groups", "regs", "shared"});
  const Cell none(std::string{base::no_figure});
  const analyze::EventTotals& totals = kernel.totals;
  const analyze::OccupancyTotals& occupancy = totals.occupancy;
  const std::optional<double> mean = occupancy.mean();
  const bool knows_resources = totals.registers != 0;
  Cell grid("fills");
  if (has_mostly_small_grids(kernel)) {
    const double groups = occupancy.small_grid_groups / static_cast<double>(occupancy.small_grids);
    grid = {fmt::format("{:.0f}/{}", groups, device.compute_units), groups};
  }
  return {mean ? Cell(fmt::format("{:.0f}%", 100 * *mean), mean) : none,
          mean ? limiter_words.at(static_cast<std::size_t>(*occupancy.limiter())) : none,
          knows_resources ? count_cell(totals.registers) : none,
          knows_resources ? bytes_cell(totals.shared_bytes) : none, grid};
}

}  // namespace

std::size_t kernel_name_width(const LayoutOptions& options) {
  constexpr std::size_t figures_width = 36;
  return std::max(options.width, 2 * figures_width) - figures_width;
}

DeviceTables::DeviceTables(const analyze::TraceSummary& summary, const LayoutOptions& options)
    : summary_(summary),
      options_(options),
      labels_(row_labels_within(summary.kernels, options.full_names
                                                     ? std::nullopt
                                                     : std::optional(kernel_name_width(options)))),
      kernels_(by_device(summary.kernels)),
      transfers_(by_device(summary.transfers)) {}

std::vector<DeviceTables::Indices> DeviceTables::by_device(const std::vector<Row>& rows) const {
  std::vector<Indices> lists(summary_.devices.size() + 1);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    lists[rows[index].device_id.value_or(summary_.devices.size())].push_back(index);
  }
  return lists;
}

Cell DeviceTables::kernel_cell(std::size_t index) const {
  Cell cell = name_cell(labels_[index], summary_.kernels[index].name);
  cell.subject = index;
  return cell;
}

double DeviceTables::total_ns_of(const Indices& kernels) const {
  double total_ns = 0;
  for (const std::size_t index : kernels) {
    total_ns += static_cast<double>(summary_.kernels[index].totals.duration.total_ns);
  }
  return total_ns;
}

void DeviceTables::add_to(Document& document, const TableLimits& limits) const {
  for (std::uint32_t id = 0; id < kernels_.size(); ++id) {
    if (kernels_[id].empty() && transfers_[id].empty()) {
      continue;
    }
    const DeviceId device = id < summary_.devices.size() ? std::optional(id) : std::nullopt;
    document.emplace_back(Heading{device_title(summary_, device), "device"});
    add_kernels(document, kernels_[id], limits.kernels);
    if (device) {
      add_occupancy(document, kernels_[id], summary_.devices[id].device, limits.others);
    }
    add_graphs(document, device, limits.others);
    add_transfers(document, transfers_[id], limits.transfers);
    if (device) {
      add_activity(document, kernels_[id], summary_.devices[id]);
    }
  }
}

void DeviceTables::add_kernels(Document& document, const Indices& kernels,
                               std::size_t limit) const {
  const double total_ns = total_ns_of(kernels);
  const std::size_t shown = rows_within(limit, kernels.size());
  Table table{.header = {"kernel", "share", "count", "total", "mean", "median", "p99", "min", "max",
                         "spread"},
              .keeps_names_whole = options_.full_names,
              .topic = "kernels"};
  bool has_cut_names = false;
  for (const std::size_t index : std::span(kernels).first(shown)) {
    const Row& row = summary_.kernels[index];
    const analyze::Distribution& time = row.totals.duration;
    has_cut_names = has_cut_names || labels_[index].find("…") != std::string::npos;
    table.rows.push_back(
        {kernel_cell(index),
         share_cell(static_cast<double>(time.total_ns), time.count != 0 ? total_ns : 0),
         count_cell(row.totals), time_cell(time.total()), time_cell(time.mean()),
         time_cell(time.median()), time_cell(time.percentile(0.99)), time_cell(time.min()),
         time_cell(time.max()), spread_cell(time)});
  }
  make_room_for_names(table, options_);
  if (shown < kernels.size()) {
    const Indices rest(kernels.begin() + static_cast<std::ptrdiff_t>(shown), kernels.end());
    std::uint64_t count = 0;
    for (const std::size_t index : rest) {
      count += summary_.kernels[index].totals.count();
    }
    const double rest_ns = total_ns_of(rest);
    table.rows.push_back({fmt::format("… {} more", format_count(rest.size())),
                          base::format_share(rest_ns, total_ns), format_count(count),
                          format_time(rest_ns)});
    table.note = has_cut_names && !options_.full_names
                     ? "--top 0 shows all rows, and --full-names the whole names"
                     : "--top 0 shows all rows";
  } else if (has_cut_names && !options_.full_names && !options_.is_for_page) {
    table.note = "--full-names shows the whole names";
  }
  add_table(document, std::move(table));
}

/// Lists those of the longer kernels that leave half of the device unused, or more.
void DeviceTables::add_occupancy(Document& document, const Indices& kernels,
                                 const model::Device& device, std::size_t limit) const {
  const double least_ns = limit != 0 ? total_ns_of(kernels) / 100 : 0;
  Table table{.header = {"low occupancy", "occup.", "limit", "regs", "shared", "grid"},
              .keeps_names_whole = options_.full_names,
              .topic = "occupancy"};
  for (const std::size_t index : kernels) {
    const Row& kernel = summary_.kernels[index];
    const bool is_low = kernel.totals.occupancy.mean().value_or(1) <= 0.5 ||
                        (has_mostly_small_grids(kernel) && !device.is_cpu);
    // A collective is meant to leave the device to the kernels beside it.
    const bool is_collective = (kernel.totals.site.flags & model::Site::collective) != 0;
    if (is_low && !is_collective &&
        static_cast<double>(kernel.totals.duration.total_ns) >= least_ns) {
      std::vector<Cell>& row = table.rows.emplace_back(occupancy_cells(kernel, device));
      row.insert(row.begin(), kernel_cell(index));
    }
  }
  add_cut_table(document, std::move(table), limit);
}

void DeviceTables::add_graphs(Document& document, DeviceId device, std::size_t limit) const {
  Table table{
      .header = {"graph, for each replay", "replays", "kernels", "launch", "device", "duration"},
      .topic = "graphs"};
  for (const analyze::GraphRow& graph : summary_.graphs) {
    if (graph.device_id != device) {
      continue;
    }
    const analyze::GraphTotals& totals = graph.totals;
    const auto replays = static_cast<std::int64_t>(totals.replays.count);
    table.rows.push_back(
        {graph.call.empty() ? "(launch not recorded)" : graph.call,
         count_cell(totals.replays.count), count_cell(totals.kernels / totals.replays.count),
         time_cell(graph.call.empty() ? std::nullopt : std::optional(totals.call_ns / replays)),
         time_cell(totals.device_ns / replays), time_cell(totals.replays.mean())});
  }
  add_cut_table(document, std::move(table), limit);
}

void DeviceTables::add_transfers(Document& document, const Indices& transfers,
                                 std::size_t limit) const {
  Table table{.header = {"transfer", "count", "bytes", "total", "mean", "bandwidth"},
              .topic = "transfers"};
  const std::size_t shown = rows_within(limit, transfers.size());
  for (const std::size_t index : std::span(transfers).first(shown)) {
    const Row& row = summary_.transfers[index];
    const analyze::EventTotals& totals = row.totals;
    table.rows.push_back(
        {row.group.empty() ? row.name : fmt::format("{} [{}]", row.name, row.group),
         count_cell(totals),
         totals.bytes != 0 ? bytes_cell(totals.bytes) : std::string(base::no_figure),
         time_cell(totals.duration.total()), time_cell(totals.duration.mean()),
         rate_cell(row.bytes_per_second(), "B/s")});
  }
  add_table(document, std::move(table), transfers.size() - shown);
}

void DeviceTables::add_activity(Document& document, const Indices& kernels,
                                const analyze::DeviceRow& device) const {
  if (!device.times || !device.busy_ns || device.times->active_ns == 0) {
    return;
  }
  const analyze::DeviceTimes& times = *device.times;
  const std::int64_t idle_ns = std::max<std::int64_t>(0, times.active_ns - *device.busy_ns);
  std::string text = fmt::format(
      "{} from first to last command, idle for {} of that ({}).", format_time(times.active_ns),
      format_time(idle_ns),
      base::format_share(static_cast<double>(idle_ns), static_cast<double>(times.active_ns)));
  // Several participants have a table of their own.
  if (times.communication_ns != 0 && summary_.participants.size() < 2) {
    text += fmt::format(" Compute {}, communication {}: {} overlaps compute, and {} is exposed.",
                        format_time(times.compute_ns), format_time(times.communication_ns),
                        overlap_cell(times).text, format_time(times.exposed_communication_ns));
  }
  std::uint64_t overlapping = 0;
  for (const std::size_t index : kernels) {
    overlapping += summary_.kernels[index].totals.overlapping;
  }
  if (overlapping != 0) {
    text += fmt::format(" {} the one before in the same {}, which counts once.",
                        base::counted(overlapping, "kernel overlaps", "kernels overlap"),
                        device.backend.queue_word.empty() ? "queue" : device.backend.queue_word);
  }
  document.emplace_back(Paragraph{.text = text, .label = "Active:", .topic = "activity"});
}

}  // namespace kernlap::report
