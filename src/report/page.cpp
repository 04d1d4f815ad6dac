#include "report/page.hpp"

#include <algorithm>
#include <cmath>

#include "report/json.hpp"
#include "report/row_labels.hpp"
#include "report/shown_part.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {

// Generated from web/ by CMake.
extern const std::string_view page_style;
extern const std::string_view page_script;

namespace {

using analyze::Row;

/// Takes entries for a list until its share of the page is spent.
class Budget {
 public:
  explicit Budget(std::size_t bytes) : left_(bytes) {}

  bool add(Json& list, Json entry) {
    const std::string text = entry.dump();
    const std::size_t bytes = text.size() + 1 + (5 * std::ranges::count(text, '<'));
    left_ -= std::min(left_, bytes);
    if (left_ > 0) {
      list.push_back(std::move(entry));
    }
    return left_ > 0;
  }

 private:
  std::size_t left_;
};

/// Up to 40 bars of equal width on a logarithmic axis, as their edges and their counts.
Json histogram_json(const analyze::Distribution& time) {
  const double least = std::log(static_cast<double>(time.least_ns) + 1);
  const double span = std::log(static_cast<double>(time.most_ns) + 1) - least;
  // A bar narrower than two of the distribution's bins would show the bins' own pattern.
  const auto bars = static_cast<std::size_t>(std::clamp(span * 32, 1.0, 40.0));
  std::vector<std::uint64_t> counts(bars);
  for (const analyze::Distribution::Bin& bin : time.histogram()) {
    const double share = span > 0 ? (std::log(static_cast<double>(bin.ns) + 1) - least) / span : 0;
    counts[std::min(bars - 1, static_cast<std::size_t>(share * static_cast<double>(bars)))] +=
        bin.count;
  }
  return counts;
}

Json details_json(const analyze::TraceSummary& summary, const Row& row) {
  Json json = row_json(summary, row);
  json["name"] = base::fit_to_width(base::printable(row.name), 3000);
  json["options"] =
      row.program ? base::fit_to_width(base::printable(row.program->options), 500) : "";
  json["histogram"] =
      row.totals.duration.count != 0 ? histogram_json(row.totals.duration) : Json::array();
  json["trend"] = Json::array();
  for (const analyze::TrendSlice& slice : row.totals.trend) {
    json["trend"].push_back(
        {slice.count, slice.total_ns / static_cast<std::int64_t>(slice.count), slice.least_ns});
  }
  return json;
}

void add_kernels(Json& json, const analyze::TraceSummary& summary) {
  const std::vector<std::string> labels =
      row_labels(summary.kernels, summary.kernels.size() > 2000 ? 64 : 120);
  json["kernels"] = json["details"] = Json::array();
  json["kernel_count"] = summary.kernels.size();
  Budget budget(1'350'000);
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const Row& row = summary.kernels[index];
    const analyze::Distribution& time = row.totals.duration;
    budget.add(json["kernels"],
               {labels[index], or_null(row.device_id), row.totals.count(), or_null(time.total()),
                or_null(time.median()), or_null(time.percentile(0.99)), or_null(time.min()),
                or_null(time.max()), time.count});
  }
  Budget charts(1'550'000 - std::min<std::size_t>(json["kernels"].dump().size(), 1'350'000));
  for (std::size_t index = 0;
       index < labels.size() &&
       charts.add(json["details"], details_json(summary, summary.kernels[index]));) {
    ++index;
  }
}

}  // namespace

std::string page(std::string_view view, std::string_view json) {
  std::string html = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>kernlap</title><style>)";
  html.append(page_style)
      .append(
          R"(</style></head><body><main></main><noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="data" data-view=")")
      .append(view)
      .append("\">");
  for (const char character : json) {
    html += character == '<' ? std::string_view("\\u003c")
                             : std::string_view(&character, 1);  // no name can end the element
  }
  return html.append("</script>\n<script>").append(page_script).append("</script></body></html>\n");
}

std::string summary_page(const analyze::TraceSummary& summary) {
  Json json = overview_json(summary);
  std::string command;
  for (const std::string& word : summary.runs.front().run.command) {
    command.append(" ").append(base::printable(word));
  }
  json["command"] = base::fit_to_width(command, 400);
  json["file"] = base::printable(summary.runs.front().path);
  json["host"] = base::printable(summary.runs.front().run.host);
  json["shown_part"] = describe_shown_part(summary);
  json["has_unmarked_gaps"] = summary.has_unmarked_gaps;
  json["run_count"] = summary.runs.size();
  json["runs"] = json["transfers"] = json["builds"] = json["waits"] = json["ranges"] =
      Json::array();
  Budget runs(80'000);
  for (const analyze::RunRow& run : summary.runs) {
    runs.add(json["runs"], {base::printable(run.label()), base::printable(run.run.host),
                            run.split.wall_ns(), run.split.kernels_ns, run.split.transfers_ns});
  }
  for (const auto& [key, rows] : {std::pair("transfers", &summary.transfers),
                                  {"builds", &summary.builds},
                                  {"waits", &summary.waits}}) {
    Budget budget(30'000);
    for (const Row& row : *rows) {
      if (!budget.add(json[key], row_json(summary, row))) {
        break;
      }
    }
  }
  Budget zones(120'000);
  for (const analyze::ZoneRow& zone : summary.zones) {
    zones.add(json["ranges"], {base::fit_to_width(base::printable(zone.name), 120), zone.depth,
                               zone.totals.count(), or_null(zone.totals.duration.total()),
                               or_null(zone.self_ns), or_null(zone.device_time()), zone.launches});
  }
  json["rows_left_out"] = summary.runs.size() + summary.transfers.size() + summary.builds.size() +
                          summary.waits.size() + summary.zones.size() - json["runs"].size() -
                          json["transfers"].size() - json["builds"].size() - json["waits"].size() -
                          json["ranges"].size();
  for (std::size_t id = 0; id < std::min<std::size_t>(summary.devices.size(), 16); ++id) {
    const analyze::Usage& usage = summary.devices[id].usage;
    json["devices"][id]["usage"] = {{"step_ns", usage.step_ns}, {"busy_ns", usage.busy_ns}};
  }
  add_kernels(json, summary);
  return page("summary", json.dump());
}

}  // namespace kernlap::report
