#include "import/json/record.hpp"

#include <fmt/core.h>
#include <rapidjson/reader.h>

#include <array>

#include "kernlap/error.hpp"

namespace kernlap::imports::json {
namespace {

/// The build may give the library another namespace, as its options must be the same within one.
namespace parser = RAPIDJSON_NAMESPACE;

/// Takes RapidJSON's events, and so has its names.
class TreeBuilder : public parser::BaseReaderHandler<parser::UTF8<>, TreeBuilder> {
 public:
  explicit TreeBuilder(std::vector<Node>& nodes) : nodes_(nodes) {}

  bool Null() { return add({}); }
  bool Bool(bool value) { return add(value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) { return add({text, size}); }
  bool String(const char* text, unsigned size, bool /*copy*/) { return add({text, size}); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    key_ = {text, size};
    return true;
  }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(unsigned /*members*/) { return close(); }
  bool EndArray(unsigned /*elements*/) { return close(); }

  void close_all() {
    while (depth_ != 0) {
      close();
    }
  }

 private:
  bool add(std::string_view text) {
    Node& node = nodes_.emplace_back();
    node.key = key_;
    node.text = text;
    key_ = {};
    return true;
  }

  bool open() {
    if (depth_ == max_depth) {
      refuse_deep_nesting();
    }
    open_nodes_[depth_++] = static_cast<std::uint32_t>(nodes_.size());
    return add({});
  }

  bool close() {
    const std::uint32_t first = open_nodes_[--depth_];
    nodes_[first].extent = static_cast<std::uint32_t>(nodes_.size()) - first;
    return true;
  }

  std::vector<Node>& nodes_;
  std::string_view key_;
  std::array<std::uint32_t, max_depth> open_nodes_{};
  std::size_t depth_ = 0;
};

}  // namespace

void refuse_deep_nesting() {
  throw Error(fmt::format("its JSON is nested deeper than the limit of {} levels", max_depth));
}

Record::Outcome Record::parse_in_place(char* text) {
  constexpr unsigned flags = parser::kParseInsituFlag | parser::kParseStopWhenDoneFlag |
                             parser::kParseNumbersAsStringsFlag | parser::kParseTrailingCommasFlag;
  nodes_.clear();
  TreeBuilder builder(nodes_);
  parser::InsituStringStream stream(text);
  const bool is_whole = !parser::Reader().Parse<flags>(stream, builder).IsError();
  builder.close_all();
  return {.is_whole = is_whole, .bytes = stream.Tell()};
}

}  // namespace kernlap::imports::json
