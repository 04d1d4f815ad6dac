#include "import/foreign/text.hpp"

#include <algorithm>
#include <charconv>

#include "model/event.hpp"

namespace kernlap::imports {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// The first `count` digits of a number, as if zeros followed it, rounded by the next digit.
std::optional<std::int64_t> leading_digits(std::string_view whole, std::string_view fraction,
                                           std::int64_t count) {
  const auto digit_at = [&](std::size_t place) {
    if (place < whole.size()) {
      return whole[place] - '0';
    }
    return place - whole.size() < fraction.size() ? fraction[place - whole.size()] - '0' : 0;
  };
  std::int64_t value = 0;
  for (std::int64_t place = 0; place < count; ++place) {
    if (value >= model::time_limit_ns / 10) {
      return std::nullopt;
    }
    value = (value * 10) + digit_at(place);
  }
  return value + (count >= 0 && digit_at(count) >= 5 ? 1 : 0);
}

/// Reads the usual form in one sweep: at most 16 digits, and perhaps a point with up to three more.
std::optional<std::int64_t> parse_plain_microseconds(std::string_view text) {
  constexpr std::size_t most_whole_digits = 16;
  std::int64_t ns = 0;
  std::size_t place = 0;
  for (; place < std::min(text.size(), most_whole_digits) && is_digit(text[place]); ++place) {
    ns = (ns * 10) + (text[place] - '0');
  }
  if (place == 0 || ns >= model::time_limit_ns / 2000 ||
      (place != text.size() && text[place++] != '.')) {
    return std::nullopt;
  }
  for (int decimal = 0; decimal < 3; ++decimal) {
    const bool has_digit = place < text.size() && is_digit(text[place]);
    ns = (ns * 10) + (has_digit ? text[place++] - '0' : 0);
  }
  return place == text.size() ? std::optional(ns) : std::nullopt;
}

/// Removes the digits at the front of `text`, and returns them.
std::string_view take_digits(std::string_view& text) {
  const std::string_view digits =
      text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

bool take_letter(std::string_view& text, char letter) {
  const bool is_there = text.starts_with(letter);
  text.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return lower;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('-')) {
    return parse_whole<std::int64_t>(text);
  }
  const std::optional<std::uint64_t> number = parse_whole<std::uint64_t>(text);
  return number ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
}

std::optional<std::int64_t> first_integer_in(std::string_view text) {
  text.remove_prefix(std::ranges::find_if(text, is_digit) - text.begin());
  return parse_integer(take_digits(text));
}

std::optional<std::int64_t> parse_microseconds(std::string_view text) {
  if (const std::optional<std::int64_t> ns = parse_plain_microseconds(text)) {
    return ns;
  }
  const bool is_negative = take_letter(text, '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take_letter(text, '.') ? take_digits(text) : "";
  std::optional<std::int8_t> exponent = 0;
  if (take_letter(text, 'e') || take_letter(text, 'E')) {
    take_letter(text, '+');
    exponent = parse_whole<std::int8_t>(text);
  } else if (!text.empty()) {
    return std::nullopt;
  }
  if (whole.empty() || !exponent) {
    return std::nullopt;
  }
  constexpr int nanosecond_digits = 3;
  const std::optional<std::int64_t> ns =
      leading_digits(whole, fraction, std::ssize(whole) + *exponent + nanosecond_digits);
  return ns && is_negative ? std::optional(-*ns) : ns;
}

}  // namespace kernlap::imports
