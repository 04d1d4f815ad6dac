// The JSON library, with the project's rules: what is missing is null, and text is valid UTF-8.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "analyze/summary.hpp"
#include "base/text/escaping.hpp"

namespace kernlap::report {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json text_json(std::string_view text) {
  return base::valid_utf8(text);
}

/// Indented, in ASCII, and with a final newline.
inline std::string to_text(const Json& json) {
  return json.dump(2, ' ', true) + '\n';
}

template <class Items>
Json list_of(const Items& items, auto convert) {
  Json list = Json::array();
  for (const auto& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

inline Json texts_json(const std::vector<std::string>& texts) {
  return list_of(texts, text_json);
}

/// Adds the count and the usual statistics.
void add_times(Json& json, const analyze::EventTotals& totals);

}  // namespace kernlap::report
