// Small helpers for the names and numbers in other profilers' files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernlap::imports {

constexpr bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// All of `text` if it lacks the separator.
constexpr std::string_view part_before(std::string_view text, std::string_view separator) {
  return text.substr(0, text.find(separator));
}

/// Empty if `text` lacks the separator.
constexpr std::string_view part_after(std::string_view text, std::string_view separator) {
  const std::size_t place = text.find(separator);
  return place == std::string_view::npos ? std::string_view()
                                         : text.substr(place + separator.size());
}

constexpr bool is_blank(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
/// Changes only ASCII letters.
std::string in_lower_case(std::string_view text);

/// The value of a text that is a whole number and nothing else. Handles and addresses above the
/// range of the result wrap around.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// The first whole number in a text such as "stream 7" or "Stream #13(Compute)".
std::optional<std::int64_t> first_integer_in(std::string_view text);

/// Turns a decimal number of microseconds into nanoseconds without going through a double, which
/// has steps of 256 ns at today's dates. It is empty if the result would be no valid time.
std::optional<std::int64_t> parse_microseconds(std::string_view text);

}  // namespace kernlap::imports
