#include "base/text/names.hpp"

#include <algorithm>
#include <cctype>

namespace kernlap::base {
namespace {

constexpr std::string_view elided = "<…>";

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

/// Where the bracket opens that the last character of `text` closes; npos if nowhere.
std::size_t opening_of_last(std::string_view text, char open) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += text[at] == text.back() ? 1 : 0;
    if (text[at] == open && --depth == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

/// Takes the namespace, class or function off the end of `text`, before a "::".
void drop_qualifier(std::string& text) {
  if (text.ends_with(") const")) {
    text.resize(text.size() - std::string_view(" const").size());
  }
  for (const std::string_view brackets : {"{}", "()", "<>"}) {
    if (text.ends_with(brackets[1])) {
      text.resize(std::min(text.size(), opening_of_last(text, brackets[0])));
    }
  }
  while (!text.empty() && is_word_character(text.back())) {
    text.pop_back();
  }
}

}  // namespace

std::string simplify_name(std::string_view name, std::size_t depth) {
  const std::size_t parameters = name.ends_with(')') ? opening_of_last(name, '(') : 0;
  if (parameters == 0 || parameters == std::string_view::npos ||
      !(is_word_character(name[parameters - 1]) || name[parameters - 1] == '>')) {
    return std::string(name);
  }
  const std::string_view function = name.substr(0, parameters);
  std::string text;
  std::size_t level = 0;
  for (std::size_t at = function.starts_with("void ") ? 5 : 0; at < function.size(); ++at) {
    const char character = function[at];
    if (character == '<' && ++level == depth + 1) {
      text += elided;
    } else if (level <= depth && function.substr(at).starts_with("::")) {
      drop_qualifier(text);
      ++at;
    } else if (level <= depth && !function.substr(at).starts_with(" >")) {
      text += character;
    }
    level -= character == '>' && level > 0 ? 1 : 0;
  }
  return text.empty() ? std::string(name) : text;
}

std::string bare_name(std::string_view name) {
  std::string text = simplify_name(name, 0);
  if (text.ends_with(elided) && text != name) {
    text.resize(text.size() - elided.size());
  }
  return text;
}

}  // namespace kernlap::base
