// A parameter of a tuning space, and the values that it takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/tuning/expression.hpp"

namespace kernlap::bench::tuning {

class Axis {
 public:
  enum class Role {
    problem,  ///< every value is a number, and may be an expression
    define,   ///< a value is text for the compiler, unless it is a range or stands in braces
  };

  /// Parses NAME=VALUES. Its expressions may use the names that are `known`.
  Axis(const Setting& setting, Role role, const Names& known);

  /// In the order given and without repeats. They may depend on the axes before this one.
  [[nodiscard]] std::vector<std::string> values(const Lookup& lookup) const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  /// Plain text, one computed value, or a range of them.
  struct Item {
    std::string text;
    std::optional<Expression> first;
    std::optional<Expression> last;
    std::optional<Expression> step;
    bool step_multiplies = false;
  };

  static Item parse_item(const Excerpt& excerpt, Role role, const Names& known);
  static std::vector<std::string> values_of(const Item& item, const Lookup& lookup);

  std::string name_;
  std::vector<Item> items_;
};

}  // namespace kernlap::bench::tuning
