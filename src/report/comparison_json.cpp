// A comparison as JSON.
#include <algorithm>

#include "report/comparison_formats.hpp"
#include "report/json.hpp"

namespace kernlap::report {
namespace {

Json figures_json(const compare::Measure& measure, compare::Verdict verdict) {
  return {{"base_ns", or_null(measure.base_ns)},
          {"new_ns", or_null(measure.new_ns)},
          {"change", or_null(measure.change)},
          {"verdict", to_string(verdict)},
          {"low", measure.interval ? Json(measure.interval->low) : Json()},
          {"high", measure.interval ? Json(measure.interval->high) : Json()}};
}

Json compared_json(const compare::ComparedRow& row) {
  Json json{{"name", text_json(row.name)}};
  json.update(figures_json(row.main(), row.verdict));
  json["base_launches"] = or_null(row.base_launches);
  json["new_launches"] = or_null(row.new_launches);
  json["note"] = row.note.empty() ? Json() : text_json(row.note);
  const bool is_open = row.verdict == compare::Verdict::inconclusive;
  json["more_runs"] = is_open ? or_null(row.decider().more_runs) : Json();
  return json;
}

Json measures_json(const compare::ComparedRow& row) {
  Json list = Json::array();
  for (const compare::Measure& measure : row.measures) {
    if (measure.base_ns && measure.new_ns) {
      Json json{{"metric", to_string(measure.metric)}, {"statistic", to_string(measure.statistic)}};
      json.update(figures_json(measure, measure.verdict));
      json["decides"] = &measure == &row.decider();
      list.push_back(std::move(json));
    }
  }
  return list;
}

}  // namespace

std::string comparison_json(const compare::Comparison& comparison, const compare::Gate& gate) {
  const compare::ComparedRow* wall = comparison.part(compare::Part::wall);
  const compare::ComparedRow* main_change =
      comparison.main_change ? comparison.part(*comparison.main_change) : nullptr;
  Json json{{"schema", 1},
            {"headline", comparison_headline(comparison)},
            {"regression", comparison.has_regression()},
            {"failed_on", Json::array()},
            {"threshold", comparison.threshold},
            {"base_runs", comparison.base_sources.size()},
            {"new_runs", comparison.new_sources.size()},
            {"base_sources", texts_json(comparison.base_sources)},
            {"new_sources", texts_json(comparison.new_sources)},
            {"basis", to_string(comparison.basis)},
            {"by_operator", comparison.is_by_operator},
            {"geometric_mean_change", or_null(comparison.geometric_mean_change)},
            {"wall_time", wall != nullptr ? compared_json(*wall) : Json()},
            {"overall", Json::array()},
            {"main_change", main_change != nullptr ? Json(main_change->name) : Json()},
            {"rows", Json::array()},
            {"skipped", texts_json(comparison.skipped)},
            {"remarks", texts_json(comparison_remarks(comparison))},
            {"warnings", texts_json(comparison.warnings)}};
  for (const compare::Fault fault : gate.faults_of(comparison)) {
    json["failed_on"].push_back(to_string(fault));
  }
  for (const compare::OverallRow& overall : comparison.overall) {
    json["overall"].push_back(compared_json(overall.row));
  }
  for (const compare::ComparedRow& row : comparison.rows) {
    json["rows"].emplace_back(compared_json(row))["measures"] = measures_json(row);
  }
  return to_text(json);
}

}  // namespace kernlap::report
