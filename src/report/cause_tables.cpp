#include "report/cause_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"

namespace kernlap::report {
namespace {

/// "host late 1.20s, start-up 80.0ms", the longest first. Causes under 0.5% of the run are left
/// out.
std::string describe_ledger(const analyze::IdleLedger& ledger, std::int64_t wall_ns) {
  std::vector<std::pair<std::int64_t, std::string>> rows;
  for (std::size_t cause = 0; cause < ledger.values.size(); ++cause) {
    if (ledger.values.at(cause) > wall_ns / 200) {
      std::string name(analyze::idle_cause_names.at(cause));
      std::ranges::replace(name, '_', name == "start_up" ? '-' : ' ');
      rows.emplace_back(ledger.values.at(cause), std::move(name));
    }
  }
  std::ranges::sort(rows, std::greater());
  std::string text;
  for (const auto& [ns, name] : rows) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, base::format_time(ns));
  }
  return text;
}

void add_ledgers(Document& document, const analyze::TraceSummary& summary, std::size_t top) {
  const auto devices = std::ranges::count_if(
      summary.devices, [](const analyze::DeviceRow& device) { return device.idle.has_value(); });
  std::size_t shown = 0;
  for (std::size_t id = 0; id < summary.devices.size() && (top == 0 || shown < top); ++id) {
    const std::optional<analyze::IdleLedger>& ledger = summary.devices[id].idle;
    const std::string text = ledger ? describe_ledger(*ledger, summary.split.wall_ns()) : "";
    if (!text.empty()) {
      const std::string label = devices > 1 ? fmt::format("Device {} idle:", id) : "Device idle:";
      document.emplace_back(Paragraph{text + '.', label});
      ++shown;
    }
  }
}

void add_host_during_idle(Document& document, const analyze::TraceSummary& summary,
                          std::size_t top) {
  constexpr std::size_t usual_rows = 4;
  constexpr std::size_t name_width = 56;
  const std::int64_t wall_ns = summary.split.wall_ns();
  Table table{{"host while the device was idle", "idle", "of the run"}};
  for (const analyze::HostIdleRow& row : summary.causes.host_during_idle) {
    if (top != 0 &&
        (table.rows.size() == std::min(top, usual_rows) || row.idle_ns < wall_ns / 50)) {
      break;
    }
    const std::string name = row.place.file.empty() && row.place.module.empty()
                                 ? row.place.function
                                 : analyze::describe(row.place);
    table.rows.push_back(
        {base::fit_to_width(base::printable(name), name_width), base::format_time(row.idle_ns),
         base::format_share(static_cast<double>(row.idle_ns), static_cast<double>(wall_ns))});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

}  // namespace

void add_idle_time(Document& document, const analyze::TraceSummary& summary, std::size_t top) {
  add_ledgers(document, summary, top);
  add_host_during_idle(document, summary, top);
}

void add_findings(Document& document, const analyze::TraceSummary& summary) {
  if (!summary.findings.empty()) {
    document.emplace_back(Heading{"What to fix"});
  }
  for (std::size_t index = 0; index < summary.findings.size(); ++index) {
    const analyze::Finding& finding = summary.findings[index];
    const std::string gain =
        finding.expected_gain_ns
            ? fmt::format("Gain: about {}.", base::format_time(finding.expected_gain_ns))
            : fmt::format("Gain: at most {} (no prediction).", base::format_time(finding.gain_ns));
    document.emplace_back(Paragraph{fmt::format("{} {} {}", finding.evidence, finding.advice, gain),
                                    fmt::format("{}.", index + 1)});
  }
}

}  // namespace kernlap::report
