#include "report/rank_tables.hpp"

#include <fmt/core.h>

#include <set>
#include <span>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/device_tables.hpp"
#include "report/row_labels.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {

void add_imbalances(Document& document, const analyze::TraceSummary& summary,
                    const LayoutOptions& options, std::size_t limit) {
  using base::format_time;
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
              .keeps_names_whole = options.full_names};
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const analyze::Imbalance& imbalance = kernels[index].imbalance;
    const double mean_ns =
        static_cast<double>(imbalance.total_ns) / static_cast<double>(summary.runs.size());
    table.rows.push_back(
        {labels[index], format_time(imbalance.least_ns), format_time(mean_ns),
         format_time(imbalance.most_ns),
         fmt::format("{:.2f}x", static_cast<double>(imbalance.most_ns) / mean_ns),
         base::fit_to_width(base::printable(summary.runs[imbalance.slowest_run].label()), 20)});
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
  Table table{{"communication", "compute", "collectives", "time", "exposed", "overlapped"}};
  const std::size_t shown = rows_within(limit, summary.participants.size());
  for (const analyze::Participant& participant : std::span(summary.participants).first(shown)) {
    const analyze::DeviceTimes& times = participant.times;
    table.rows.push_back({summary.label_of(participant), format_time(times.compute_ns),
                          format_count(participant.collectives),
                          format_time(times.communication_ns),
                          format_time(times.exposed_communication_ns), overlap_cell(times)});
  }
  add_table(document, std::move(table), summary.participants.size() - shown);
  if (const std::optional<analyze::Straggler>& straggler = summary.straggler) {
    document.emplace_back(Paragraph{
        fmt::format("{}. It came last to {} of {}, and kept the others waiting for {}. It waited "
                    "{} for them.",
                    summary.label_of(summary.participants[straggler->participant]),
                    format_count(straggler->last_arrivals),
                    base::counted(straggler->collectives, "collective", "collectives"),
                    format_time(straggler->wait_ns), format_time(straggler->own_wait_ns)),
        "Most waited for:"});
  }
}

}  // namespace kernlap::report
