#include <fmt/core.h>

#include "base/text/units.hpp"
#include "report/bench_formats.hpp"
#include "report/json.hpp"
#include "report/short_names.hpp"

namespace kernlap::report {
namespace {

using compare::ComparedRow;
using compare::Verdict;

std::string signed_percent(std::optional<double> change) {
  if (!change) {
    return std::string(base::no_figure);
  }
  return *change >= 100 ? ">100x" : fmt::format("{:+.{}f}%", 100 * *change, *change >= 1 ? 0 : 1);
}

std::string outcome_of(const compare::Comparison& comparison) {
  std::string text;
  for (const Verdict verdict : {Verdict::slower, Verdict::faster, Verdict::same,
                                Verdict::inconclusive, Verdict::added, Verdict::removed}) {
    if (const std::size_t count = comparison.count(verdict)) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, to_string(verdict));
    }
  }
  return (comparison.count(Verdict::slower) != 0 ? "Regression: " : "No regression found: ") + text;
}

std::string interval_of(const ComparedRow& row) {
  return row.interval
             ? signed_percent(row.interval->low) + " to " + signed_percent(row.interval->high)
             : signed_percent({});
}

Json compared_json(const ComparedRow& row) {
  return {{"name", text_json(row.name)},
          {"base_ns", or_null(row.base_ns)},
          {"new_ns", or_null(row.new_ns)},
          {"change", or_null(row.change)},
          {"verdict", to_string(row.verdict)},
          {"low", row.interval ? Json(row.interval->low) : Json()},
          {"high", row.interval ? Json(row.interval->high) : Json()},
          {"base_launches", or_null(row.base_launches)},
          {"new_launches", or_null(row.new_launches)},
          {"note", row.note.empty() ? Json() : text_json(row.note)}};
}

}  // namespace

Document comparison_document(const compare::Comparison& comparison, std::size_t name_width) {
  std::vector<std::string> names;
  std::ranges::transform(comparison.rows, std::back_inserter(names), &ComparedRow::name);
  names = shorten_names(names, name_width);
  Table table{{"name", "base", "new", "change", "interval", "verdict"}};
  Document remarks;
  for (const ComparedRow& row : comparison.rows) {
    const std::string& name = names[table.rows.size()];
    table.rows.push_back({name, base::format_time(row.base_ns), base::format_time(row.new_ns),
                          signed_percent(row.change), interval_of(row),
                          std::string(to_string(row.verdict))});
    if (row.base_launches && row.new_launches && row.base_launches != row.new_launches) {
      remarks.emplace_back(Paragraph{
          fmt::format("{}: {} before, {} now.", name, *row.base_launches, *row.new_launches),
          "launches:"});
    }
    if (!row.note.empty()) {
      remarks.emplace_back(Paragraph{fmt::format("{}: {}.", name, row.note), "inconclusive:"});
    }
  }
  Document document{
      Heading{outcome_of(comparison)}, std::move(table),
      Paragraph{fmt::format("Geometric mean: {}. {} against {}; a change matters from {:g}%.",
                            signed_percent(comparison.geometric_mean_change),
                            base::counted(comparison.base_runs, "run", "runs"), comparison.new_runs,
                            100 * comparison.threshold)}};
  if (const std::optional<ComparedRow>& wall = comparison.wall_time) {
    document.emplace_back(Paragraph{
        fmt::format("{} before, {} now: {} ({}), {}. Only kernels decide the exit status.",
                    base::format_time(wall->base_ns), base::format_time(wall->new_ns),
                    signed_percent(wall->change), interval_of(*wall), to_string(wall->verdict)),
        "Wall time:"});
  }
  document.insert(document.end(), remarks.begin(), remarks.end());
  for (const std::string& warning : comparison.warnings) {
    document.emplace_back(Paragraph{warning, "warning:", true});
  }
  return document;
}

std::string comparison_json(const compare::Comparison& comparison) {
  Json json{{"schema", 1},
            {"regression", comparison.count(Verdict::slower) != 0},
            {"threshold", comparison.threshold},
            {"base_runs", comparison.base_runs},
            {"new_runs", comparison.new_runs},
            {"geometric_mean_change", or_null(comparison.geometric_mean_change)},
            {"wall_time", comparison.wall_time ? compared_json(*comparison.wall_time) : Json()},
            {"rows", Json::array()},
            {"warnings", Json::array()}};
  for (const ComparedRow& row : comparison.rows) {
    json["rows"].push_back(compared_json(row));
  }
  std::ranges::transform(comparison.warnings, std::back_inserter(json["warnings"]), text_json);
  return to_text(json);
}

}  // namespace kernlap::report
