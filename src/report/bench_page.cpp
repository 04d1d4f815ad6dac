// Makes the data of the page of benchmarks and sweeps, which web/results.js shows.
#include <map>

#include "report/bench_formats.hpp"
#include "report/document_json.hpp"
#include "report/page.hpp"

namespace kernlap::report {
namespace {

/// Where a variant stands in its search.
struct Standing {
  std::size_t search = 0;
  const char* mark = "";
};

std::map<std::string_view, Standing> standings_of(const compare::BenchReport& report) {
  std::map<std::string_view, Standing> standings;
  for (std::size_t search = 0; search < report.outcomes.size(); ++search) {
    const compare::TuningOutcome& outcome = report.outcomes[search];
    for (const std::string& name : outcome.rivals) {
      standings[name] = {search, name == outcome.winner ? "fastest" : ""};
    }
    for (const std::string& name : outcome.ties) {
      standings[name] = {search, "tied"};
    }
  }
  return standings;
}

/// What the charts need of a result.
Json point_json(const compare::BenchResult& result) {
  Json json{{"name", page_text(result.name)},
            {"family", page_text(result.family)},
            {"device", page_text(result.device)},
            {"axes", list_of(result.axes, [](const auto& axis) {
               return Json::array({page_text(axis.first), page_text(axis.second)});
             })}};
  if (result.samples_ns.empty()) {
    json["fault"] = result.error.empty() ? "skipped" : "failed";
    return json;
  }
  json["median_ns"] = compare::median_of(result.samples_ns);
  if (const auto interval = compare::median_interval(result.samples_ns)) {
    json["low_ns"] = interval->low;
    json["high_ns"] = interval->high;
  }
  return json;
}

}  // namespace

std::string bench_page(const compare::BenchReport& report) {
  Json json{{"context", Json::object()},
            {"blocks", document_json(bench_document(report))},
            {"outcomes", list_of(report.outcomes,
                                 [](const compare::TuningOutcome& outcome) {
                                   return document_json(outcome_document(outcome));
                                 })},
            {"points", Json::array()}};
  for (const auto& [key, value] : report.context) {
    json["context"][key] = page_text(value);
  }
  const std::map<std::string_view, Standing> standings = standings_of(report);
  for (const compare::BenchResult& result : report.results) {
    if (!result.kernel.empty()) {
      continue;
    }
    Json& point = json["points"].emplace_back(point_json(result));
    if (const auto standing = standings.find(result.name); standing != standings.end()) {
      point["search"] = standing->second.search;
      point["mark"] = standing->second.mark;
    }
  }
  return page("bench", json.dump());
}

}  // namespace kernlap::report
