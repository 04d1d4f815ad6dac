// Arithmetic over the parameters of a tuning space. An expression is data: it can compute a value,
// and do nothing else. docs/tuning.md lists its operators and functions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "bench/tuning/settings.hpp"

namespace kernlap::bench::tuning {

/// A long double holds every 64-bit integer exactly. Text can only be tested for equality.
using Value = std::variant<long double, std::string>;
using Names = std::set<std::string, std::less<>>;
/// Gives the value of a name that was known when the expression was parsed.
using Lookup = std::function<Value(const std::string& name)>;

/// A part of a setting's text. An error shows the whole setting, with a caret under the part.
struct Excerpt {
  explicit Excerpt(const Setting& whole);

  /// Offsets count from this excerpt's start. White space at both ends is left out.
  [[nodiscard]] Excerpt part(std::size_t from, std::size_t to = std::string::npos) const;
  /// Splits at the commas that are outside brackets and quotes.
  [[nodiscard]] std::vector<Excerpt> items() const;
  [[nodiscard]] std::string text() const { return setting->text.substr(begin, end - begin); }
  [[noreturn]] void refuse(const std::string& complaint, std::size_t offset = 0) const;

  std::shared_ptr<const Setting> setting;
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Every function here throws an Error that points at the place of the mistake.
class Expression {
 public:
  Expression(const Excerpt& excerpt, const Names& known);
  /// Parses expressions that have an x between them, as in "1Kx768" or "n / 4 x n".
  static std::vector<Expression> parse_dimensions(const Excerpt& excerpt, const Names& known);

  [[nodiscard]] long double number(const Lookup& lookup) const;
  /// Also demands a whole number in this range.
  [[nodiscard]] std::uint64_t count(const Lookup& lookup, std::uint64_t least,
                                    std::uint64_t most) const;
  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] const Excerpt& excerpt() const { return excerpt_; }

  struct Node;

 private:
  Expression(Excerpt excerpt, std::shared_ptr<const Node> root, Names names);
  /// " for TILE=16, n=1000", for an error message.
  [[nodiscard]] std::string circumstances(const Lookup& lookup) const;

  Excerpt excerpt_;
  std::shared_ptr<const Node> root_;
  Names names_;
};

/// The number that a text such as "16", "-2.5f" or "1K" stands for; else the text itself.
Value value_of(const std::string& text);
/// A whole number has no decimal point.
std::string number_text(long double number);
bool is_identifier(std::string_view text);

}  // namespace kernlap::bench::tuning
