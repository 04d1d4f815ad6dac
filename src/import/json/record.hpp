// A small JSON value, such as one event of a trace, parsed into a tree that is used again for the
// next one. Numbers stay text, so that no digit is lost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "import/foreign/text.hpp"

namespace kernlap::imports::json {

inline constexpr std::size_t max_depth = 64;

/// The nodes of a tree lie in one array, each before its children.
struct Node {
  std::string_view key;
  std::string_view text;     ///< of a string, a number or a Boolean
  std::uint32_t extent = 1;  ///< how many nodes it takes, with all its descendants
};

/// A view of a node. A value that is absent or null has no text and no children.
class Value {
 public:
  Value() = default;
  explicit Value(const Node* node) : node_(node) {}

  [[nodiscard]] bool exists() const { return node_ != &absent; }
  [[nodiscard]] std::string_view key() const { return node_->key; }
  [[nodiscard]] std::string_view text() const { return node_->text; }
  /// Numbers in quotes count too.
  [[nodiscard]] std::optional<std::int64_t> integer() const { return parse_integer(text()); }
  [[nodiscard]] std::int64_t integer_or(std::int64_t otherwise) const {
    return integer().value_or(otherwise);
  }

  class Iterator {
   public:
    explicit Iterator(const Node* node) : node_(node) {}
    Value operator*() const { return Value(node_); }
    void operator++() { node_ += node_->extent; }
    bool operator==(const Iterator&) const = default;

   private:
    const Node* node_;
  };
  /// These go through the members of an object, or the elements of an array.
  [[nodiscard]] Iterator begin() const { return Iterator(node_ + 1); }
  [[nodiscard]] Iterator end() const { return Iterator(node_ + node_->extent); }

  [[gnu::always_inline]] Value operator[](std::string_view wanted) const {
    for (const Value member : *this) {
      // This is `==`, in a form that compilers always reduce to a few instructions for a constant.
      const std::string_view name = member.key();
      if (name.size() == wanted.size() &&
          (wanted.empty() || std::memcmp(name.data(), wanted.data(), wanted.size()) == 0)) {
        return member;
      }
    }
    return {};
  }

  [[nodiscard]] Value element(std::size_t index) const {
    for (const Value child : *this) {
      if (index-- == 0) {
        return child;
      }
    }
    return {};
  }

 private:
  static constexpr Node absent{{}, {}, 1};
  const Node* node_ = &absent;
};

class Record {
 public:
  struct Outcome {
    bool is_whole = false;
    std::size_t bytes = 0;  ///< how far the parser came
  };

  /// Parses the value at the start of a text that ends with a zero byte. The text is overwritten,
  /// and the tree points into it. After a failure, the tree holds what came before the fault.
  /// Throws Error if the value is nested deeper than `max_depth`.
  Outcome parse_in_place(char* text);

  [[nodiscard]] Value root() const { return nodes_.empty() ? Value() : Value(nodes_.data()); }

 private:
  std::vector<Node> nodes_;
};

[[noreturn]] void refuse_deep_nesting();

}  // namespace kernlap::imports::json
