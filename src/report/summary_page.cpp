// Makes the data of a trace's page, which web/summary.js shows. Its tables and sentences are the
// text report's own Document; only the charts and the details of rows are added here.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text/units.hpp"
#include "report/cause_tables.hpp"
#include "report/document_json.hpp"
#include "report/host_tables.hpp"
#include "report/page.hpp"
#include "report/page_details.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {
namespace {

using analyze::TraceSummary;

/// With its scripts and styles, a page then stays under 10 MB.
constexpr std::size_t most_data_bytes = 9'650'000;
constexpr std::size_t most_device_charts = 16;

/// In the order of analyze::IdleCause.
constexpr std::array<const char*, analyze::idle_cause_names.size()> idle_cause_meanings{
    "The program had not yet enqueued its first command.",
    "The host was building device code.",
    "The host was doing other things before it enqueued the next command.",
    "The host waited for the device, and enqueued more only when that wait had ended.",
    "The next command was waiting for a command of another queue.",
    "The next command had been enqueued, and was on its way to the device.",
    "The device's last command had ended.",
    "The trace does not say."};

Json idle_causes_json() {
  Json causes;
  for (std::size_t cause = 0; cause < idle_cause_meanings.size(); ++cause) {
    causes[std::string(analyze::idle_cause_names.at(cause))] = {
        {"label", name_of(static_cast<analyze::IdleCause>(cause))},
        {"meaning", idle_cause_meanings.at(cause)}};
  }
  return causes;
}

/// What the page's header says of the runs.
Json origin_json(const TraceSummary& summary) {
  const analyze::RunRow& first = summary.runs.front();
  const bool shares_a_host = std::ranges::all_of(
      summary.runs, [&](const analyze::RunRow& run) { return run.run.host == first.run.host; });
  return {{"file", page_text(first.path)},
          {"traces", summary.runs.size()},
          {"command", page_text(fmt::to_string(fmt::join(first.run.command, " ")))},
          {"host", shares_a_host ? page_text(first.run.host) : ""}};
}

/// "2.00ms to 5.00ms" where only a part of the run is shown, to tell this page from the others.
std::string name_of_window(const TraceSummary& summary) {
  const analyze::Stretch& shown = summary.runs.front().shown;
  return summary.split.unrecorded_ns == 0
             ? ""
             : fmt::format("{} to {}", base::format_time(shown.begin_ns),
                           base::format_time(shown.end_ns));
}

/// The share of time in which each device was busy. Its axis has no pauses.
Json usage_charts_json(const TraceSummary& summary) {
  std::int64_t from_ns = summary.runs.front().shown.begin_ns;
  bool has_pauses = false;
  for (const analyze::RunRow& run : summary.runs) {
    from_ns = std::min(from_ns, run.shown.begin_ns);
    has_pauses = has_pauses ||
                 static_cast<double>(run.shown.end_ns) - static_cast<double>(run.shown.begin_ns) >
                     static_cast<double>(run.split.wall_ns());
  }
  Json charts = Json::array();
  for (std::size_t id = 0; id < summary.devices.size() && charts.size() < most_device_charts;
       ++id) {
    if (const analyze::DeviceRow& device = summary.devices[id]; device.usage.step_ns != 0) {
      charts.push_back({{"device_id", id},
                        {"runs", device.runs},
                        {"from_ns", from_ns},
                        {"has_pauses", has_pauses},
                        {"step_ns", device.usage.step_ns},
                        {"busy_ns", device.usage.busy_ns}});
    }
  }
  return charts;
}

Json memory_charts_json(const TraceSummary& summary) {
  const std::span shown =
      std::span(summary.memory).first(std::min(summary.memory.size(), most_device_charts));
  return list_of(shown, [&](const analyze::MemoryRow& memory) {
    return Json{{"device_id", or_null(memory.device_id)},
                {"run", summary.runs.size() > 1 ? page_text(summary.runs[memory.run].label()) : ""},
                {"from_ns", start_on_axis_ns(summary, memory)},
                {"step_ns", memory.totals.step_ns},
                {"most_bytes", memory.totals.most_bytes}};
  });
}

}  // namespace

std::string summary_page(const TraceSummary& summary, const EventViews& views) {
  // At Markdown's width, names are shortened exactly as they are there.
  const Document document =
      summary_document(summary, {.top = 0, .width = 120, .is_for_page = true});
  Json json{{"origin", origin_json(summary)},
            {"window", name_of_window(summary)},
            {"wall_ns", summary.split.wall_ns()},
            {"findings", finding_details_json(summary)},
            {"idle_causes", idle_causes_json()},
            {"usage", views.timeline == "null" ? usage_charts_json(summary) : Json::array()},
            {"memory", memory_charts_json(summary)}};

  // The tables get what the views leave of the page, and the details of rows what is left then.
  std::size_t used_bytes = bytes_in_page(json) + bytes_of_text_in_page(views.timeline) +
                           bytes_of_text_in_page(views.flame);
  const auto add = [&](const char* key, std::size_t most_bytes, std::size_t spared_bytes,
                       auto make) {
    const std::size_t left_bytes =
        most_data_bytes - std::min(most_data_bytes, used_bytes + spared_bytes);
    Json part = make(std::min(most_bytes, left_bytes));
    used_bytes += bytes_in_page(part);
    json[key] = std::move(part);
  };
  add("blocks", page_tables_bytes, 200'000,
      [&](std::size_t bytes) { return document_json(document, bytes); });
  add("site_stacks", 500'000, 100'000,
      [&](std::size_t bytes) { return site_stacks_json(summary, document, bytes); });
  add("kernel_details", 1'000'000, 0,
      [&](std::size_t bytes) { return kernel_details_json(summary, bytes); });

  std::string text = json.dump();
  text.pop_back();  // the closing brace, before which the views go
  return page("summary",
              fmt::format(R"({},"timeline":{},"flame":{}}})", text, views.timeline, views.flame));
}

}  // namespace kernlap::report
