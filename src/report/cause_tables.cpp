#include "report/cause_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cells.hpp"
#include "report/rank_tables.hpp"

namespace kernlap::report {
namespace {

void add_ledgers(Document& document, const analyze::TraceSummary& summary, std::size_t top) {
  const auto devices = std::ranges::count_if(
      summary.devices, [](const analyze::DeviceRow& device) { return device.idle.has_value(); });
  std::size_t shown = 0;
  for (std::size_t id = 0; id < summary.devices.size() && (top == 0 || shown < top); ++id) {
    const std::string users = users_of(summary, summary.devices[id]);
    Paragraph ledger{
        .label = fmt::format("Device{} idle{}:", devices > 1 ? fmt::format(" {}", id) : "",
                             users.empty() ? "" : fmt::format(" ({})", users)),
        .topic = "ledger",
        .parts = ledger_parts(summary.devices[id].idle.value_or(analyze::IdleLedger{}),
                              summary.split.wall_ns())};
    for (const TimePart& part : ledger.parts) {
      ledger.text += fmt::format("{} {}{}", part.name, base::format_time(part.ns),
                                 &part == &ledger.parts.back() ? "." : ", ");
    }
    if (!ledger.parts.empty()) {
      document.emplace_back(std::move(ledger));
      ++shown;
    }
  }
}

void add_host_during_idle(Document& document, const analyze::TraceSummary& summary,
                          std::size_t top) {
  constexpr std::size_t usual_rows = 4;
  const std::size_t name_width = top != 0 ? 56 : 96;
  const std::int64_t wall_ns = summary.split.wall_ns();
  Table table{.header = {"host while the device was idle", "idle", "of the run"},
              .topic = "host_during_idle"};
  for (const analyze::HostIdleRow& row : summary.causes.host_during_idle) {
    if (top != 0 &&
        (table.rows.size() == std::min(top, usual_rows) || row.idle_ns < wall_ns / 50)) {
      break;
    }
    const std::string name = row.place.file.empty() && row.place.module.empty()
                                 ? row.place.function
                                 : analyze::describe(row.place);
    const bool has_other_lines = row.place.line != 0 && row.line_ns < row.idle_ns / 10 * 9;
    const std::string others = has_other_lines ? " and other lines" : "";
    table.rows.push_back(
        {name_cell(base::fit_to_width(base::printable(name), name_width - others.size()) + others,
                   name + others),
         time_cell(row.idle_ns),
         share_cell(static_cast<double>(row.idle_ns), static_cast<double>(wall_ns))});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

}  // namespace

std::string name_of(analyze::IdleCause cause) {
  std::string name(analyze::idle_cause_names.at(static_cast<std::size_t>(cause)));
  std::ranges::replace(name, '_', cause == analyze::IdleCause::start_up ? '-' : ' ');
  return name;
}

std::vector<TimePart> ledger_parts(const analyze::IdleLedger& ledger, std::int64_t wall_ns) {
  std::vector<TimePart> parts;
  for (std::size_t cause = 0; cause < ledger.values.size(); ++cause) {
    if (ledger.values.at(cause) > wall_ns / 200) {
      parts.push_back({analyze::idle_cause_names.at(cause),
                       name_of(static_cast<analyze::IdleCause>(cause)), ledger.values.at(cause)});
    }
  }
  std::ranges::stable_sort(parts, std::greater(), &TimePart::ns);
  return parts;
}

std::string describe_gain(const analyze::Finding& finding) {
  return finding.expected_gain_ns
             ? fmt::format("Gain: about {}.", base::format_time(finding.expected_gain_ns))
             : fmt::format("Gain: at most {} (no prediction).", base::format_time(finding.gain_ns));
}

void add_idle_time(Document& document, const analyze::TraceSummary& summary, std::size_t top) {
  add_ledgers(document, summary, top);
  add_host_during_idle(document, summary, top);
}

void add_findings(Document& document, const analyze::TraceSummary& summary) {
  if (!summary.findings.empty()) {
    document.emplace_back(Heading{"What to fix", "finding"});
  }
  for (std::size_t index = 0; index < summary.findings.size(); ++index) {
    const analyze::Finding& finding = summary.findings[index];
    document.emplace_back(Paragraph{
        .text = fmt::format("{} {} {}", finding.evidence, finding.advice, describe_gain(finding)),
        .label = fmt::format("{}.", index + 1),
        .topic = "finding"});
  }
}

}  // namespace kernlap::report
