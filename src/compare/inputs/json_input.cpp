#include "compare/inputs/json_input.hpp"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

/// NaN unless the whole text is a number that a double can hold.
double number_from(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? number : std::numeric_limits<double>::quiet_NaN();
}

using DecodedText = rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream>;

/// Benchmark programs write `nan` and `inf` as printf does, and RapidJSON knows only `NaN` and
/// `Inf`. This stream changes the one spelling into the other, outside of strings.
// NOLINTBEGIN(readability-identifier-naming)
class PrintedNumbers : public DecodedText {
 public:
  explicit PrintedNumbers(rapidjson::MemoryStream& bytes) : DecodedText(bytes) { Take(); }

  [[nodiscard]] unsigned Peek() const { return current_; }
  [[nodiscard]] std::size_t Tell() const { return position_; }
  unsigned Take() {
    const unsigned taken = current_;
    is_in_string_ = is_in_string_ != (taken == '"' && !is_escaped_);
    is_escaped_ = taken == '\\' && !is_escaped_;
    position_ = DecodedText::Tell();
    current_ = DecodedText::Take();
    const unsigned following = DecodedText::Peek();
    if (!is_in_string_ && current_ == 'n' && (following == 'a' || taken == 'a')) {
      current_ = 'N';
    } else if (!is_in_string_ && current_ == 'i' && following == 'n' && taken != 'f') {
      current_ = 'I';
    }
    return taken;
  }

 private:
  unsigned current_ = 0;
  std::size_t position_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};
// NOLINTEND(readability-identifier-naming)

/// Builds a document from the parser's events, whose names are RapidJSON's. It limits the nesting,
/// because the parser is recursive.
// NOLINTBEGIN(readability-identifier-naming)
class DocumentBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, DocumentBuilder> {
 public:
  explicit DocumentBuilder(JsonValue& document) : document_(document) {}

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  /// RapidJSON's own conversion may be off in the last digits.
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(number_from({text, size}));
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(std::string(text, size));
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_.assign(text, size);
    return true;
  }
  bool StartObject() { return open(JsonValue::object()); }
  bool StartArray() { return open(JsonValue::array()); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*elements*/) { return close(); }

 private:
  JsonValue& next_place() {
    if (open_.empty()) {
      return document_;
    }
    JsonValue& parent = *open_.back();
    return parent.is_array() ? parent.emplace_back() : parent[key_];
  }
  bool add(JsonValue value) {
    next_place() = std::move(value);
    return true;
  }
  bool open(JsonValue container) {
    constexpr std::size_t max_depth = 64;
    JsonValue& place = next_place();
    place = std::move(container);
    open_.push_back(&place);
    return open_.size() <= max_depth;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  JsonValue& document_;
  std::vector<JsonValue*> open_;  ///< the lists and objects that have begun, the innermost last
  std::string key_;
};
// NOLINTEND(readability-identifier-naming)

std::string describe(const rapidjson::ParseResult& failure) {
  switch (failure.Code()) {
    case rapidjson::kParseErrorDocumentEmpty:
      return "the file is empty";
    case rapidjson::kParseErrorTermination:
      return "the JSON nests too deeply";
    default:
      return fmt::format("neither a trace nor JSON: at byte {}: {}", failure.Offset(),
                         rapidjson::GetParseError_En(failure.Code()));
  }
}

}  // namespace

JsonValue parse_json(std::string_view bytes) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  PrintedNumbers text(memory);
  JsonValue document;
  DocumentBuilder builder(document);
  rapidjson::GenericReader<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>> reader;
  constexpr unsigned flags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = reader.Parse<flags>(text, builder);
  if (result.IsError()) {
    throw Error(describe(result));
  }
  return document;
}

const JsonValue& member_of(const JsonValue& object, const char* key) {
  static const JsonValue none;
  return object.contains(key) ? object[key] : none;
}

bool is_set(const JsonValue& object, const char* key) {
  const JsonValue& flag = member_of(object, key);
  return flag.is_boolean() && flag.get<bool>();
}

std::span<const JsonValue> list_in(const JsonValue& object, const char* key) {
  const JsonValue& list = member_of(object, key);
  if (!list.is_array()) {
    return {};
  }
  return list.get_ref<const JsonValue::array_t&>();
}

std::string text_in(const JsonValue& object, const char* key) {
  const JsonValue& text = member_of(object, key);
  return text.is_string() ? text.get<std::string>() : "";
}

std::optional<double> measurement_of(const JsonValue& value) {
  if (!value.is_number() && !value.is_string()) {
    return std::nullopt;
  }
  const double number =
      value.is_number() ? value.get<double>() : number_from(value.get<std::string>());
  return std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

}  // namespace kernlap::compare
