#include "base/text/names.hpp"

#include <algorithm>
#include <cctype>

namespace kernlap::base {
namespace {

constexpr std::string_view elided = "<…>";

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' ||
         character == '$';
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

/// A kernel's result is void, or an enable_if of it. The condition of that may hold comparisons,
/// which must not be taken for brackets.
std::string_view without_result(std::string_view function) {
  constexpr std::string_view plain = "void ";
  if (function.starts_with(plain)) {
    return function.substr(plain.size());
  }
  const std::string_view first_word = function.substr(0, function.find_first_of("<( "));
  if (!first_word.ends_with("enable_if") && !first_word.ends_with("enable_if_c")) {
    return function;
  }
  constexpr std::string_view result_end = ">::type ";
  for (std::size_t at = function.find(result_end); at != std::string_view::npos;
       at = function.find(result_end, at + 1)) {
    const std::string_view rest = function.substr(at + result_end.size());
    if (!rest.starts_with('>')) {
      return rest;
    }
  }
  return function;
}

}  // namespace

std::string simplify_name(std::string_view name, std::size_t depth) {
  const std::size_t parameters = name.ends_with(')') ? opening_of_last(name, '(') : 0;
  if (parameters == 0 || parameters == std::string_view::npos ||
      !(is_word_character(name[parameters - 1]) || name[parameters - 1] == '>')) {
    return std::string(name);
  }
  const std::string_view function = without_result(name.substr(0, parameters));
  std::string text;
  std::size_t level = 0;
  for (std::size_t at = 0; at < function.size(); ++at) {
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
