#include "import/json/repair.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "import/foreign/text.hpp"

namespace kernlap::imports::json {
namespace {

bool starts_with_escape(std::string_view text) {
  if (text.starts_with("\\u")) {
    // Half of a surrogate pair is refused by the parser, and is then better kept as text.
    return text.size() >= 6 && text[2] != 'd' && text[2] != 'D' &&
           text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  }
  return text.size() >= 2 && has_part("\"\\/bfnrt", text.substr(1, 1));
}

/// Copies the string that `text` begins with, and returns the length that it had there.
std::size_t copy_string(std::string_view text, std::string& mended) {
  // One backslash that escapes nothing shows that none does: "C:\temp\data" holds no tab.
  bool has_bare_backslashes = false;
  std::size_t end = 1;
  for (; end < text.size() && text[end] != '"'; ++end) {
    if (text[end] == '\\') {
      has_bare_backslashes = has_bare_backslashes || !starts_with_escape(text.substr(end));
      ++end;
    }
  }
  mended += '"';
  for (const char letter : text.substr(1, end - 1)) {
    if (static_cast<unsigned char>(letter) < ' ') {
      mended += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else if (has_bare_backslashes && (letter == '\\' || letter == '"')) {
      mended += {'\\', letter};
    } else {
      mended += letter;
    }
  }
  mended += '"';
  return std::min(end + 1, text.size());
}

/// Likewise, for what stands after a colon if that is no string, array or object.
std::size_t copy_bare_value(std::string_view text, std::string& mended) {
  const std::size_t end = std::min(text.find_first_of(",}]\"[{"), text.size());
  if (end < text.size() && has_part("\"[{", text.substr(end, 1))) {
    return 0;
  }
  const std::string_view word = trimmed(text.substr(0, end));
  const bool is_number =
      first_integer_in(word) && word.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
  mended += is_number || word == "true" || word == "false" ? word : "null";
  return end;
}

}  // namespace

std::string repaired(std::string_view text) {
  std::string mended;
  while (!text.empty()) {
    const char letter = text.front();
    if (letter == '"') {
      text.remove_prefix(copy_string(text, mended));
      continue;
    }
    mended += letter;
    text.remove_prefix(1);
    if (letter == ':') {
      const std::size_t copied = copy_bare_value(text, mended);
      // What precedes a string or a container can only be blank, and is not searched twice.
      text.remove_prefix(copied != 0 ? copied
                                     : std::min(text.find_first_of(",}]\"[{"), text.size()));
    }
  }
  return mended;
}

}  // namespace kernlap::imports::json
