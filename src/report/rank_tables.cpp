#include "report/rank_tables.hpp"

#include <fmt/core.h>

#include <set>
#include <span>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cells.hpp"
#include "report/device_tables.hpp"
#include "report/row_labels.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {

std::string short_label_of(const analyze::RunRow& run) {
  return base::fit_to_width(base::printable(run.label()), 20);
}

std::string users_of(const analyze::TraceSummary& summary, const analyze::DeviceRow& device) {
  if (summary.runs.size() < 2 || device.runs == 0) {
    return "";
  }
  return device.runs == 1 ? short_label_of(summary.runs[device.last_run])
                          : fmt::format("mean of {} traces", base::format_count(device.runs));
}

void add_note_on_sums(Document& document, const analyze::TraceSummary& summary) {
  if (summary.runs.size() > 1) {
    document.emplace_back(Paragraph{
        .text = "counts and totals in tables are sums over all of them. Wall, busy and idle times "
                "and gains are means for one.",
        .label = fmt::format("{} traces:", base::format_count(summary.runs.size())),
        .topic = "scope"});
  }
}

void add_runs(Document& document, const analyze::TraceSummary& summary, std::size_t limit) {
  if (summary.runs.size() < 2) {
    return;
  }
  Table table{.header = {"trace", "host", "wall", "kernels", "transfers", "builds", "idle"},
              .text_columns = 2,
              .topic = "runs"};
  for (const analyze::RunRow& run : summary.runs) {
    const analyze::WallSplit& split = run.split;
    const std::string host = run.run.host.empty() ? std::string(base::no_figure) : run.run.host;
    table.rows.push_back({name_cell(short_label_of(run), run.path),
                          name_cell(base::fit_to_width(base::printable(host), 16), host),
                          time_cell(split.wall_ns()), time_cell(split.kernels_ns),
                          time_cell(split.transfers_ns), time_cell(split.builds_ns),
                          time_cell(split.idle_ns)});
  }
  add_cut_table(document, std::move(table), limit);
}

void add_imbalances(Document& document, const analyze::TraceSummary& summary,
                    const LayoutOptions& options, std::size_t limit) {
  if (summary.runs.size() < 2) {
    return;
  }
  std::vector<analyze::Row> kernels;
  std::set<std::pair<std::string_view, std::string_view>> listed;
  for (const analyze::Row& row : summary.kernels) {
    const std::string_view size = analyze::size_group_of(row, summary.grouping);
    if (row.imbalance.total_ns > 0 && listed.emplace(row.name, size).second &&
        (limit == 0 || kernels.size() < limit)) {
      analyze::Row& kernel = kernels.emplace_back();
      kernel.name = row.name;
      kernel.group = size;
      kernel.imbalance = row.imbalance;
    }
  }
  constexpr std::size_t wider_figures = 4;
  const std::vector<std::string> labels = row_labels_within(
      kernels, options.full_names ? std::nullopt
                                  : std::optional(kernel_name_width(options) - wider_figures));
  Table table{.header = {fmt::format("across {} traces", summary.runs.size()), "least", "mean",
                         "most", "imbalance", "slowest"},
              .keeps_names_whole = options.full_names,
              .topic = "imbalance"};
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const analyze::Imbalance& imbalance = kernels[index].imbalance;
    const double mean_ns =
        static_cast<double>(imbalance.total_ns) / static_cast<double>(summary.runs.size());
    const double ratio = static_cast<double>(imbalance.most_ns) / mean_ns;
    table.rows.push_back({name_cell(labels[index], kernels[index].name),
                          time_cell(imbalance.least_ns), time_cell(mean_ns),
                          time_cell(imbalance.most_ns), Cell(fmt::format("{:.2f}x", ratio), ratio),
                          short_label_of(summary.runs[imbalance.slowest_run])});
  }
  add_table(document, std::move(table), listed.size() - kernels.size());
}

void add_communication(Document& document, const analyze::TraceSummary& summary,
                       std::size_t limit) {
  using base::format_count;
  using base::format_time;
  if (summary.participants.size() < 2) {
    return;
  }
  Table table{
      .header = {"communication", "compute", "collectives", "time", "exposed", "overlapped"},
      .topic = "communication"};
  const std::size_t shown = rows_within(limit, summary.participants.size());
  for (const analyze::Participant& participant : std::span(summary.participants).first(shown)) {
    const analyze::DeviceTimes& times = participant.times;
    table.rows.push_back({summary.label_of(participant), time_cell(times.compute_ns),
                          count_cell(participant.collectives), time_cell(times.communication_ns),
                          time_cell(times.exposed_communication_ns), overlap_cell(times)});
  }
  add_table(document, std::move(table), summary.participants.size() - shown);
  if (const std::optional<analyze::Straggler>& straggler = summary.straggler) {
    document.emplace_back(
        Paragraph{.text = fmt::format(
                      "{}. It came last to {} of {}, and kept the others waiting for {}. It waited "
                      "{} for them.",
                      summary.label_of(summary.participants[straggler->participant]),
                      format_count(straggler->last_arrivals),
                      base::counted(straggler->collectives, "collective", "collectives"),
                      format_time(straggler->wait_ns), format_time(straggler->own_wait_ns)),
                  .label = "Most waited for:",
                  .topic = "communication"});
  }
}

}  // namespace kernlap::report
