#include "bench/tuning/axis.hpp"

#include <fmt/format.h>

#include <cmath>

namespace kernlap::bench::tuning {

Axis::Axis(const Setting& setting, Role role, const Names& known) {
  const Excerpt whole(setting);
  const std::size_t equals = setting.text.find('=');
  name_ = whole.part(0, equals).text();
  // A macro may have parameters.
  if (!is_identifier(role == Role::define ? name_.substr(0, name_.find('(')) : name_)) {
    whole.refuse("this should be NAME=VALUES, with a name of letters, digits and underscores");
  }
  if (known.contains(name_) || name_ == "global" || name_ == "local") {
    whole.refuse(fmt::format("the name {} is taken already", name_));
  }
  if (const std::size_t line_end = setting.text.find_first_of("\r\n");
      line_end != std::string::npos) {
    whole.refuse("the values must stand on one line", line_end);
  }
  if (equals == std::string::npos) {
    if (role == Role::problem) {
      whole.refuse(fmt::format("give it a value, as in {}=1024", name_));
    }
    items_.push_back({.text = "1"});
    return;
  }
  for (const Excerpt& item : whole.part(equals + 1).items()) {
    items_.push_back(parse_item(item, role, known));
  }
}

Axis::Item Axis::parse_item(const Excerpt& excerpt, Role role, const Names& known) {
  const std::string text = excerpt.text();
  if (text.starts_with('{')) {
    if (!text.ends_with('}')) {
      excerpt.refuse("'}' should stand here", text.size());
    }
    return {.first = Expression(excerpt.part(1, text.size() - 1), known)};
  }
  const std::size_t dots = text.starts_with('"') ? std::string::npos : text.find("..");
  if (dots == std::string::npos) {
    return role == Role::problem ? Item{.first = Expression(excerpt, known)} : Item{.text = text};
  }
  const std::size_t colon = text.find(':', dots);
  Item range{.first = Expression(excerpt.part(0, dots), known),
             .last = Expression(excerpt.part(dots + 2, colon), known)};
  if (colon != std::string::npos) {
    const Excerpt step = excerpt.part(colon + 1);
    range.step_multiplies = step.text().starts_with('x') && !known.contains(step.text());
    range.step = Expression(step.part(range.step_multiplies ? 1 : 0), known);
  }
  return range;
}

std::vector<std::string> Axis::values_of(const Item& item, const Lookup& lookup) {
  constexpr std::size_t most_values = 10'000;
  constexpr std::uint64_t largest_step = std::uint64_t{1} << 62;
  if (!item.first) {
    return {item.text};
  }
  const long double first = item.first->number(lookup);
  if (!item.last) {
    return {number_text(first)};
  }
  const long double last = item.last->number(lookup);
  const auto step = static_cast<long double>(
      item.step ? item.step->count(lookup, item.step_multiplies ? 2 : 1, largest_step) : 1);
  if (item.step_multiplies && first <= 0) {
    item.first->excerpt().refuse("a range that multiplies must start above 0");
  }
  // A range that depends on other parameters may well be empty for some of their values.
  if (first > last && item.first->names().empty() && item.last->names().empty()) {
    item.last->excerpt().refuse("this range ends before it starts");
  }
  std::vector<std::string> values;
  for (long double value = first; value <= last;
       value = item.step_multiplies ? value * step : value + step) {
    if (values.size() == most_values) {
      item.last->excerpt().refuse(
          fmt::format("a range may have {} values; give it a step, as in 0..1M:1K", most_values));
    }
    values.push_back(number_text(value));
  }
  return values;
}

std::vector<std::string> Axis::values(const Lookup& lookup) const {
  std::vector<std::string> all;
  Names seen;
  for (const Item& item : items_) {
    for (std::string& value : values_of(item, lookup)) {
      if (seen.insert(value).second) {
        all.push_back(std::move(value));
      }
    }
  }
  return all;
}

}  // namespace kernlap::bench::tuning
