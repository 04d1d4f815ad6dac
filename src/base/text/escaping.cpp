#include "base/text/escaping.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>

namespace kernlap::base {
namespace {

/// Calls `visit(code, bytes)` for each character; `code` is -1 for a byte that starts none.
void for_each_character(std::string_view text, auto visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const utf8proc_ssize_t length = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    const std::string_view bytes = text.substr(0, length > 0 ? length : 1);
    visit(long{code}, bytes);
    text.remove_prefix(bytes.size());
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
  return code >= 0 ? utf8proc_charwidth(static_cast<utf8proc_int32_t>(code)) : 1;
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
