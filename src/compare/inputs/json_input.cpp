#include "compare/inputs/json_input.hpp"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include <charconv>
#include <cmath>
#include <limits>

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
  explicit DocumentBuilder(rapidjson::Document& document) : document_(document) {}

  bool Null() { return document_.Null(); }
  bool Bool(bool value) { return document_.Bool(value); }
  /// RapidJSON's own conversion may be off in the last digits.
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return document_.Double(number_from({text, size}));
  }
  bool String(const char* text, rapidjson::SizeType size, bool copy) {
    return document_.String(text, size, copy);
  }
  bool StartObject() { return descend() && document_.StartObject(); }
  bool StartArray() { return descend() && document_.StartArray(); }
  bool EndObject(rapidjson::SizeType members) {
    --depth_;
    return document_.EndObject(members);
  }
  bool EndArray(rapidjson::SizeType elements) {
    --depth_;
    return document_.EndArray(elements);
  }

 private:
  bool descend() {
    constexpr int max_depth = 64;
    return ++depth_ <= max_depth;
  }

  rapidjson::Document& document_;
  int depth_ = 0;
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

rapidjson::Document parse_json(std::string_view bytes) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  PrintedNumbers text(memory);
  rapidjson::ParseResult result;
  auto parse = [&](rapidjson::Document& document) {
    constexpr unsigned flags =
        rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag;
    DocumentBuilder builder(document);
    rapidjson::GenericReader<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>> reader;
    result = reader.Parse<flags>(text, builder);
    return !result.IsError();
  };
  rapidjson::Document document;
  document.Populate(parse);
  if (result.IsError()) {
    throw Error(describe(result));
  }
  return document;
}

const JsonValue& member_of(const JsonValue& object, const char* key) {
  static const JsonValue none;
  return object.IsObject() && object.HasMember(key) ? object[key] : none;
}

std::span<const JsonValue> list_in(const JsonValue& object, const char* key) {
  const JsonValue& list = member_of(object, key);
  return list.IsArray() ? std::span(list.Begin(), list.Size()) : std::span<const JsonValue>();
}

std::string text_in(const JsonValue& object, const char* key) {
  const JsonValue& text = member_of(object, key);
  return text.IsString() ? std::string(text.GetString(), text.GetStringLength()) : "";
}

std::optional<double> measurement_of(const JsonValue& value) {
  if (!value.IsNumber() && !value.IsString()) {
    return std::nullopt;
  }
  const double number = value.IsNumber()
                            ? value.GetDouble()
                            : number_from({value.GetString(), value.GetStringLength()});
  return std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

}  // namespace kernlap::compare
