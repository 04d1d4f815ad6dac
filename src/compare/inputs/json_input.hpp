// Parses the JSON of benchmark tools, and reads values out of it that may be absent or of any type.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kernlap::compare {

/// RapidJSON does the parsing, but the tree of its last release does not compile with Clang 19.
using JsonValue = nlohmann::json;

/// The bytes may be in any of Unicode's encodings, as PowerShell's `>` writes UTF-16. NaN and
/// Infinity are accepted, because Google Benchmark writes them. Throws Error.
JsonValue parse_json(std::string_view bytes);

/// A null value where there is no such member.
const JsonValue& member_of(const JsonValue& object, const char* key);
/// Whether the member is `true`.
bool is_set(const JsonValue& object, const char* key);
/// Empty unless the member is a list.
std::span<const JsonValue> list_in(const JsonValue& object, const char* key);
/// Empty unless the member is a string.
std::string text_in(const JsonValue& object, const char* key);
/// A finite number that is not negative. It may be written as a string, as nvbench does.
std::optional<double> measurement_of(const JsonValue& value);

}  // namespace kernlap::compare
