#include "report/cause_json.hpp"

namespace kernlap::report {
namespace {

/// Adds the four fields of a place in the host's code. Whatever is unknown is null.
void add_code_location(Json& json, const analyze::Place& place) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : text_json(text);
  };
  json["function"] = text_or_null(place.function);
  json["file"] = text_or_null(place.file);
  json["line"] = place.line != 0 ? Json(place.line) : Json();
  json["module"] = text_or_null(place.module);
}

}  // namespace

Json idle_json(const analyze::DeviceRow& device) {
  if (!device.fitted_idle) {
    return nullptr;
  }
  Json rows = Json::array();
  for (std::size_t cause = 0; cause < device.fitted_idle->values.size(); ++cause) {
    rows.push_back({{"cause", analyze::idle_cause_names.at(cause)},
                    {"ns", device.fitted_idle->values.at(cause)}});
  }
  return rows;
}

Json host_during_idle_json(const analyze::TraceSummary& summary) {
  Json rows = Json::array();
  for (const analyze::HostIdleRow& row : summary.causes.host_during_idle) {
    Json json;
    add_code_location(json, row.place);
    json["idle_ns"] = row.idle_ns;
    json["start_up_ns"] = row.start_up_ns;
    json["line_idle_ns"] = row.place.line != 0 ? Json(row.line_ns) : Json();
    rows.push_back(std::move(json));
  }
  return rows;
}

Json findings_json(const analyze::TraceSummary& summary) {
  Json rows = Json::array();
  for (const analyze::Finding& finding : summary.findings) {
    Json json{{"code", finding.code},
              {"message", text_json(finding.evidence + ' ' + finding.advice)},
              {"evidence", text_json(finding.evidence)},
              {"advice", finding.advice},
              {"gain_ns", finding.gain_ns},
              {"expected_gain_ns", or_null(finding.expected_gain_ns)}};
    add_code_location(json, finding.place.value_or(analyze::Place{}));
    rows.push_back(std::move(json));
  }
  return rows;
}

}  // namespace kernlap::report
