#include "base/text/escaping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

namespace kernlap::base {
namespace {

/// Calls `visit(code, bytes)` for each character; `code` is -1 for a byte that starts none.
void for_each_character(std::string_view text, auto visit) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t length = std::clamp(std::countl_one(lead), 1, 4);
    long code = length == 1 ? lead : lead & (0x7f >> length);
    bool is_valid = length <= text.size() && (lead < 0x80 || (lead >= 0xc0 && lead < 0xf8));
    for (std::size_t at = 1; is_valid && at < length; ++at) {
      is_valid = (text[at] & 0xc0) == 0x80;
      code = code << 6 | (text[at] & 0x3f);
    }
    constexpr std::array<long, 5> least{0, 0, 0x80, 0x800, 0x10000};
    is_valid =
        is_valid && code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    visit(is_valid ? code : -1, text.substr(0, is_valid ? length : 1));
    text.remove_prefix(is_valid ? length : 1);
  }
}

/// Most names are printable ASCII, which needs no decoding.
bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

std::string escaped_byte(char byte) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

bool is_control(long code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
         (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

std::size_t width_of(long code) {
  constexpr std::array<std::pair<long, long>, 7> wide{{{0x1100, 0x115f},
                                                       {0x2e80, 0xa4cf},
                                                       {0xac00, 0xd7a3},
                                                       {0xf900, 0xfaff},
                                                       {0xff00, 0xff60},
                                                       {0x1f300, 0x1faff},
                                                       {0x20000, 0x3fffd}}};
  if (code >= 0x300 && code <= 0x36f) {
    return 0;
  }
  return std::ranges::any_of(
             wide, [&](auto range) { return code >= range.first && code <= range.second; })
             ? 2
             : 1;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  if (is_plain(text)) {
    return std::string(text);
  }
  std::string out;
  for_each_character(text, [&](long code, std::string_view bytes) {
    out += code > 0 ? bytes : escaped_byte(bytes[0]);
  });
  return out;
}

std::string printable(std::string_view text) {
  if (is_plain(text)) {
    return std::string(text);
  }
  std::string out;
  for_each_character(text, [&](long code, std::string_view bytes) {
    if (!is_control(code)) {
      out += bytes;
    } else if (code == '\n' || code == '\t') {
      out += code == '\n' ? "\\n" : "\\t";
    } else {
      out += code < 0x80 ? escaped_byte(bytes[0]) : fmt::format("\\u{:04x}", code);
    }
  });
  return out;
}

std::string json_string(std::string_view text) {
  std::string out = "\"";
  for_each_character(valid_utf8(text), [&](long code, std::string_view bytes) {
    if (is_control(code) || code == '<') {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out.append(code == '"' || code == '\\' ? "\\" : "").append(bytes);
    }
  });
  return out + '"';
}

std::string csv_field(std::string_view text) {
  std::string field = valid_utf8(text);
  if (const std::size_t first = field.find_first_not_of(' ');
      first != std::string::npos &&
      std::string_view("=+-@\t\r").find(field[first]) != std::string_view::npos) {
    field.insert(0, 1, '\'');
  }
  if (field.find_first_of("\",;\t\r\n") == std::string::npos) {
    return field;
  }
  std::string out = "\"";
  for (const char character : field) {
    out.append(character == '"' ? 2 : 1, character);
  }
  return out + '"';
}

std::string markdown_text(std::string_view text) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    if (character == '<' || character == '>' || character == '&') {
      out += character == '<' ? "&lt;" : (character == '>' ? "&gt;" : "&amp;");
      continue;
    }
    // Inside a word, an underscore marks nothing.
    const bool marks = std::string_view("\\`*[]|~#$@").find(character) != std::string_view::npos ||
                       (character == '_' && !(is_letter(at - 1) && is_letter(at + 1)));
    out.append(marks ? "\\" : "").push_back(character);
  }
  return out;
}

std::size_t display_width(std::string_view text) {
  if (is_plain(text)) {
    return text.size();
  }
  std::size_t width = 0;
  for_each_character(text, [&](long code, std::string_view /*bytes*/) { width += width_of(code); });
  return width;
}

std::string fit_to_width(std::string_view text, std::size_t width) {
  const std::size_t whole = display_width(text);
  if (whole <= width) {
    return std::string(text);
  }
  const std::size_t tail_width = (std::max<std::size_t>(width, 1) - 1) / 3;
  std::string head;
  std::string tail;
  std::size_t column = 0;
  for_each_character(text, [&](long code, std::string_view bytes) {
    if (column + width_of(code) + tail_width < width) {
      head += bytes;
    } else if (column >= whole - tail_width) {
      tail += bytes;
    }
    column += width_of(code);
  });
  return head + "…" + tail;
}

}  // namespace kernlap::base
