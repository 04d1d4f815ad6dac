// Makes the data of a trace's page, which web/summary.js shows.
#include <algorithm>
#include <cmath>
#include <span>

#include "report/cause_tables.hpp"
#include "report/figures_json.hpp"
#include "report/host_tables.hpp"
#include "report/json.hpp"
#include "report/page.hpp"
#include "report/rank_tables.hpp"
#include "report/row_labels.hpp"
#include "report/shown_part.hpp"
#include "report/zone_tables.hpp"

namespace kernlap::report {
namespace {

using analyze::Row;
using analyze::TraceSummary;

// The shares of the page's 2 MiB, in bytes.
constexpr std::size_t kernel_rows_share = 1'300'000;
constexpr std::size_t kernel_rows_and_details_share = 1'480'000;
constexpr std::size_t zones_share = 120'000;
constexpr std::size_t runs_share = 80'000;
constexpr std::size_t small_table_share = 30'000;

/// Admits the entries of a list until its share of the page is spent.
class Budget {
 public:
  explicit Budget(std::size_t bytes) : left_(bytes) {}

  bool admits(const Json& entry) {
    // A comma follows the entry, and each '<' becomes an escape of six characters.
    const std::string text = entry.dump();
    const std::size_t bytes = text.size() + 1 + (5 * std::ranges::count(text, '<'));
    left_ -= std::min(left_, bytes);
    return left_ > 0;
  }

 private:
  std::size_t left_;
};

/// A list of objects that all have the same fields. It stores their names only once, which halves
/// the size of a long table. `unpack` in web/summary.js gives the objects back.
class PackedRows {
 public:
  explicit PackedRows(std::size_t bytes) : budget_(bytes) {}

  void add(const Json& row) {
    Json values = Json::array();
    for (const auto& [field, value] : row.items()) {
      if (fields_.size() < row.size()) {
        fields_.push_back(field);
      }
      values.push_back(value);
    }
    if (budget_.admits(values)) {
      rows_.push_back(std::move(values));
    }
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] Json json() const { return {{"fields", fields_}, {"rows", rows_}}; }

 private:
  Budget budget_;
  Json fields_ = Json::array();
  Json rows_ = Json::array();
};

std::string shown_text(std::string_view text, std::size_t width) {
  return base::fit_to_width(base::printable(text), width);
}

/// Up to 40 bars of equal width on a logarithmic axis, as their counts.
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

Json trend_json(const analyze::EventTotals& totals) {
  PackedRows trend(small_table_share);
  for (const analyze::TrendSlice& slice : totals.trend) {
    trend.add({{"count", slice.count},
               {"mean_ns", slice.total_ns / static_cast<std::int64_t>(slice.count)},
               {"min_ns", slice.least_ns}});
  }
  return trend.json();
}

Json details_json(const TraceSummary& summary, const Row& row) {
  const analyze::Distribution& time = row.totals.duration;
  Json json = row_json(summary, row);
  json["name"] = shown_text(row.name, 3000);
  json["options"] = row.program ? shown_text(row.program->options, 500) : "";
  json["histogram"] = time.count != 0 ? histogram_json(time) : Json::array();
  json["trend"] = trend_json(row.totals);
  return json;
}

void add_page_kernels(Json& json, const TraceSummary& summary) {
  const std::vector<std::string> labels =
      row_labels(summary.kernels, summary.kernels.size() > 2000 ? 64 : 120);
  PackedRows kernels(kernel_rows_share);
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const Row& row = summary.kernels[index];
    const analyze::Distribution& time = row.totals.duration;
    kernels.add({{"label", labels[index]},
                 {"device_id", or_null(row.device_id)},
                 {"count", row.totals.count()},
                 {"timed", time.count},
                 {"total_ns", or_null(time.total())},
                 {"median_ns", or_null(time.median())},
                 {"p99_ns", or_null(time.percentile(0.99))},
                 {"min_ns", or_null(time.min())},
                 {"max_ns", or_null(time.max())}});
  }
  json["kernels"] = kernels.json();
  json["kernel_count"] = summary.kernels.size();

  Budget budget(kernel_rows_and_details_share -
                std::min(json["kernels"].dump().size(), kernel_rows_share));
  json["details"] = Json::array();
  for (const Row& row : summary.kernels) {
    Json details = details_json(summary, row);
    if (!budget.admits(details)) {
      break;
    }
    json["details"].push_back(std::move(details));
  }
}

// Each of the next three returns how many rows it had to leave out.

std::size_t add_page_runs(Json& json, const TraceSummary& summary) {
  PackedRows runs(runs_share);
  for (const analyze::RunRow& run : summary.runs) {
    runs.add({{"label", base::printable(run.label())},
              {"host", base::printable(run.run.host)},
              {"wall_ns", run.split.wall_ns()},
              {"kernels_ns", run.split.kernels_ns},
              {"transfers_ns", run.split.transfers_ns}});
  }
  json["runs"] = runs.json();
  return summary.runs.size() - runs.size();
}

std::size_t add_page_zones(Json& json, const TraceSummary& summary) {
  PackedRows zones(zones_share);
  for (const analyze::ZoneRow& zone : summary.zones) {
    zones.add({{"name", shown_text(zone.name, 120)},
               {"depth", zone.depth},
               {"count", zone.totals.count()},
               {"total_ns", or_null(zone.totals.duration.total())},
               {"self_ns", or_null(zone.self_ns)},
               {"device_ns", or_null(zone.device_time())},
               {"launches", zone.launches}});
  }
  json["ranges"] = zones.json();
  return summary.zones.size() - zones.size();
}

std::size_t add_page_rows(Json& list, const TraceSummary& summary, const std::vector<Row>& rows) {
  list = Json::array();
  Budget budget(small_table_share);
  for (const Row& row : rows) {
    Json entry = row_json(summary, row);
    if (!budget.admits(entry)) {
      break;
    }
    list.push_back(std::move(entry));
  }
  return rows.size() - list.size();
}

/// A table or a paragraph of the text report, for the page to show as it is.
Json block_json(const Document::value_type& block) {
  if (const auto* paragraph = std::get_if<Paragraph>(&block)) {
    return {{"label", paragraph->label}, {"text", shown_text(paragraph->text, 400)}};
  }
  const auto& table = std::get<Table>(block);
  const auto cells_json = [](const std::vector<std::string>& cells) {
    return list_of(cells, [](const std::string& cell) { return shown_text(cell, 120); });
  };
  return {
      {"header", table.header}, {"rows", list_of(table.rows, cells_json)}, {"note", table.note}};
}

Json text_sections_json(const TraceSummary& summary) {
  constexpr std::size_t rows = 20;
  const LayoutOptions options{.width = 160};
  Json sections = Json::array();
  const auto add_section = [&](const char* title, auto lay_out) {
    Document document;
    lay_out(document);
    if (!document.empty()) {
      sections.push_back({{"title", title}, {"blocks", list_of(document, block_json)}});
    }
  };
  add_section("Idle time", [&](Document& it) { add_idle_time(it, summary, rows); });
  add_section("Steps", [&](Document& it) { add_steps(it, summary, rows); });
  add_section("Operators", [&](Document& it) { add_operators(it, summary, options, rows); });
  add_section("Communication", [&](Document& it) { add_communication(it, summary, rows); });
  add_section("Call sites", [&](Document& it) { add_call_sites(it, summary, options, rows); });
  add_section("Host samples", [&](Document& it) { add_host_functions(it, summary, rows); });
  return sections;
}

}  // namespace

std::string summary_page(const TraceSummary& summary, const EventViews& views) {
  Json json = overview_json(summary);
  const analyze::RunRow& first_run = summary.runs.front();
  std::string command;
  for (const std::string& word : first_run.run.command) {
    command.append(" ").append(base::printable(word));
  }
  json["command"] = base::fit_to_width(command, 400);
  json["file"] = base::printable(first_run.path);
  json["host"] = base::printable(first_run.run.host);
  json["shown_part"] = describe_shown_part(summary);
  json["has_unmarked_gaps"] = summary.has_unmarked_gaps;
  json["run_count"] = summary.runs.size();

  std::size_t rows_left_out = add_page_runs(json, summary);
  rows_left_out += add_page_rows(json["transfers"], summary, summary.transfers);
  rows_left_out += add_page_rows(json["builds"], summary, summary.builds);
  rows_left_out += add_page_rows(json["waits"], summary, summary.waits);
  rows_left_out += add_page_rows(json["calls"], summary, summary.calls);
  rows_left_out += add_page_zones(json, summary);
  json["rows_left_out"] = rows_left_out;

  constexpr std::size_t max_device_charts = 16;
  for (std::size_t id = 0; id < std::min(summary.devices.size(), max_device_charts); ++id) {
    const analyze::Usage& usage = summary.devices[id].usage;
    json["devices"][id]["usage"] = {{"step_ns", usage.step_ns}, {"busy_ns", usage.busy_ns}};
  }
  const std::size_t memory_charts = std::min<std::size_t>(summary.memory.size(), 8);
  json["memory"] = list_of(std::span(summary.memory).first(memory_charts), memory_json);
  json["text_sections"] = text_sections_json(summary);
  add_page_kernels(json, summary);
  std::string text = json.dump();
  text.pop_back();
  text.append(",\"timeline\":").append(views.timeline).append(",\"flame\":").append(views.flame);
  return page("summary", text + '}');
}

}  // namespace kernlap::report
