#include "report/stage_tables.hpp"

#include <fmt/core.h>

#include "base/text/units.hpp"
#include "report/row_labels.hpp"
#include "report/shown_part.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {
namespace {

template <class Time>
std::string milliseconds(std::optional<Time> ns) {
  return ns ? fmt::format("{:.3f}", static_cast<double>(*ns) / 1e6) : std::string(base::no_figure);
}

template <class Time>
Table table_of(std::optional<Time> StageTimes::* figure,
               const std::vector<std::string>& stage_names, const std::vector<StageRow>& rows) {
  Table table{.header = {"kernel", "device", "count"}, .text_columns = 2};
  table.header.insert(table.header.end(), stage_names.begin(), stage_names.end());
  table.header.emplace_back("total");
  for (const StageRow& row : rows) {
    std::vector<Cell> cells{row.kernel, row.device, std::to_string(row.count)};
    std::optional<double> total_ns = 0;
    for (const StageTimes& stage : row.stages) {
      cells.emplace_back(milliseconds(stage.*figure));
      if (stage.is_in_another) {
        continue;
      }
      total_ns = total_ns && stage.*figure
                     ? std::optional(*total_ns + static_cast<double>(*(stage.*figure)))
                     : std::nullopt;
    }
    cells.emplace_back(milliseconds(total_ns));
    table.rows.push_back(std::move(cells));
  }
  return table;
}

}  // namespace

Document stage_tables(const std::vector<std::string>& stage_names,
                      const std::vector<StageRow>& rows) {
  return {Heading{"Last times (ms)"},       table_of(&StageTimes::last_ns, stage_names, rows),
          Heading{"Cumulative times (ms)"}, table_of(&StageTimes::cumulative_ns, stage_names, rows),
          Heading{"Average times (ms)"},    table_of(&StageTimes::average_ns, stage_names, rows)};
}

Document stage_tables(const analyze::TraceSummary& summary) {
  const std::vector<std::string> labels = row_labels(summary.kernels, 72);
  std::vector<StageRow> rows;
  bool lacks_stamps = false;
  for (const analyze::Row& kernel : summary.kernels) {
    StageRow row{labels[rows.size()], kernel.device_id ? std::to_string(*kernel.device_id) : "?",
                 kernel.totals.count()};
    for (const analyze::StageTotals& stage : kernel.totals.stages) {
      StageTimes& times = row.stages.emplace_back();
      if (stage.count != 0) {
        times.last_ns =
            stage.last_ns != model::missing ? std::optional(stage.last_ns) : std::nullopt;
        times.cumulative_ns = stage.total_ns;
        times.average_ns = static_cast<double>(stage.total_ns) / static_cast<double>(stage.count);
      }
    }
    StageTimes& submitted = row.stages[analyze::submitted_stage];
    submitted.is_in_another =
        !submitted.cumulative_ns && row.stages[analyze::queued_stage].cumulative_ns;
    lacks_stamps = lacks_stamps || submitted.is_in_another;
    rows.push_back(std::move(row));
  }
  Document document =
      stage_tables({analyze::stage_names.begin(), analyze::stage_names.end()}, rows);
  if (lacks_stamps) {
    document.emplace_back(Paragraph{
        "Where the driver gave no stamp for the submission, \"queued\" is the whole delay "
        "from the host's call to the start."});
  }
  add_shown_part(document, summary);
  for (std::uint32_t id = 0; id < summary.devices.size(); ++id) {
    document.emplace_back(Paragraph{device_title(summary, id)});
  }
  add_warnings(document, summary.warnings);
  return document;
}

}  // namespace kernlap::report
