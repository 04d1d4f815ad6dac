#include "base/options/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include "kernlap/error.hpp"

namespace kernlap::base {
namespace {

using Units = std::map<std::string, double, std::less<>>;

/// CLI11's own AsNumberWithUnit is of no use here: it rounds its result to six digits.
double parse_with_unit(std::string_view option, const std::string& text, const Units& units,
                       std::string_view expected) {
  const std::size_t first = std::min(text.find_first_not_of(' '), text.size());
  double number = -1;
  const auto [end, error] = std::from_chars(text.data() + first, text.data() + text.size(), number);
  std::string unit;
  for (const char* at = end; *at != '\0'; ++at) {
    unit.append(*at != ' ' ? 1 : 0,
                static_cast<char>(std::tolower(static_cast<unsigned char>(*at))));
  }
  const auto scale = units.find(unit);
  if (error != std::errc() || scale == units.end() ||
      !(number >= 0 && number * scale->second < 0x1p60)) {
    throw Error(fmt::format("{}: '{}' is not {}", option, text, expected));
  }
  return number * scale->second;
}

}  // namespace

std::int64_t parse_duration_ns(std::string_view option, const std::string& text) {
  const Units units{{"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},   {"", 1e9},
                    {"s", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}, {"d", 8.64e13}};
  return std::llround(parse_with_unit(option, text, units, "a time such as 500ms, 2s or 1.5min"));
}

std::optional<std::int64_t> parse_duration_ns(std::string_view option,
                                              const std::optional<std::string>& text) {
  return text ? std::optional(parse_duration_ns(option, *text)) : std::nullopt;
}

std::uint64_t parse_size(std::string_view option, const std::string& text) {
  Units units{{"", 1}, {"b", 1}};
  double scale = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    scale *= 1024;
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = scale;
  }
  return static_cast<std::uint64_t>(
      parse_with_unit(option, text, units, "a size such as 4096, 64K or 1.5G"));
}

std::int64_t parse_count(std::string_view option, const std::string& text) {
  constexpr std::string_view expected = "a whole number from 0 up";
  const double number = parse_with_unit(option, text, {{"", 1}}, expected);
  if (number != std::floor(number)) {
    throw Error(fmt::format("{}: '{}' is not {}", option, text, expected));
  }
  return static_cast<std::int64_t>(number);
}

double parse_share(std::string_view option, const std::string& text) {
  const double share =
      parse_with_unit(option, text, {{"", 1}, {"%", 0.01}}, "a share such as 5% or 0.05");
  // Nobody means 500% by a bare 5.
  return share >= 1 && text.find('%') == std::string::npos ? share / 100 : share;
}

std::vector<std::string> split_lists(const std::vector<std::string>& words) {
  std::vector<std::string> items;
  for (const std::string& word : words) {
    for (std::size_t at = 0; at <= word.size();) {
      const std::size_t end = std::min(word.find(',', at), word.size());
      items.push_back(word.substr(at, end - at));
      at = end + 1;
    }
  }
  return items;
}

std::int64_t parse_integer(std::string_view option, const std::string& text) {
  if (text.starts_with("2^") && parse_count(option, text.substr(2)) < 63) {
    return std::int64_t{1} << parse_count(option, text.substr(2));
  }
  const bool is_negative = text.starts_with('-');
  const std::string digits = text.substr(is_negative ? 1 : 0);
  const bool has_unit =
      !digits.empty() && std::isalpha(static_cast<unsigned char>(digits.back())) != 0;
  return (is_negative ? -1 : 1) * (has_unit ? static_cast<std::int64_t>(parse_size(option, digits))
                                            : parse_count(option, digits));
}

}  // namespace kernlap::base
