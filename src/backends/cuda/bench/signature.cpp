#include "backends/cuda/bench/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string_view>

namespace kernlap::cuda {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

/// Words and single signs, without comments and white space.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (is_word_character(text.front())) {
      length = std::ranges::find_if_not(text, is_word_character) - text.begin();
      tokens.push_back(text.substr(0, length));
    } else if (std::isspace(static_cast<unsigned char>(text.front())) == 0) {
      tokens.push_back(text.substr(0, 1));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

/// The items of the list whose opening parenthesis is at `at`, which is left on the closing one.
/// What an item has in brackets of its own is left out.
std::vector<Tokens> list_at(const Tokens& tokens, std::size_t& at) {
  std::vector<Tokens> items(1);
  int parentheses = 0;
  int brackets = 0;
  for (++at; at < tokens.size() && (parentheses > 0 || tokens[at] != ")"); ++at) {
    const std::string_view token = tokens[at];
    if (token == "(" || token == ")") {
      parentheses += token == "(" ? 1 : -1;
    } else if (parentheses > 0) {
      continue;
    } else if (token == "<" || token == "[") {
      ++brackets;
    } else if (token == ">" || token == "]") {
      --brackets;
    } else if (brackets == 0 && token == ",") {
      items.emplace_back();
    } else if (brackets == 0) {
      items.back().push_back(token);
    }
  }
  if (items.size() == 1 && (items[0].empty() || items[0] == Tokens{"void"})) {
    items.clear();
  }
  return items;
}

/// The last word before any default value.
std::string name_in(const Tokens& declaration) {
  const auto end = std::ranges::find(declaration, "=");
  return end != declaration.begin() ? std::string(*(end - 1)) : "";
}

/// The name that `kernlap bench` has for a type of C++, or else the type as it is.
std::string plain_type_name(const std::string& type) {
  static const std::map<std::string, std::string> names{
      {"bool", "uchar"},          {"signed char", "char"},
      {"unsigned char", "uchar"}, {"unsigned short", "ushort"},
      {"unsigned int", "uint"},   {"unsigned long", "ulong"},
      {"long long", "long"},      {"unsigned long long", "ulong"},
      {"__half", "half"},         {"__half2", "half2"}};
  const auto found = names.find(type);
  return found != names.end() ? found->second : type;
}

}  // namespace

std::vector<DeclaredKernel> declared_kernels(const std::string& source) {
  static const std::set<std::string_view> attributes{
      "__launch_bounds__", "__maxnreg__", "__cluster_dims__", "__block_size__", "__attribute__"};
  const Tokens tokens = tokens_of(source);
  std::vector<DeclaredKernel> kernels;
  bool is_in_declaration = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    is_in_declaration = is_in_declaration || tokens[at] == "__global__";
    if (!is_in_declaration || tokens[at] != "(") {
      continue;
    }
    const std::string_view name = tokens[at - 1];
    const std::vector<Tokens> declarations = list_at(tokens, at);
    if (!attributes.contains(name)) {
      is_in_declaration = false;
      DeclaredKernel& kernel = kernels.emplace_back(DeclaredKernel{std::string(name)});
      std::ranges::transform(declarations, std::back_inserter(kernel.parameter_names), name_in);
    }
  }
  return kernels;
}

std::vector<backends::KernelParameter> parameters_in(const std::string& function_type) {
  constexpr std::string_view pointer = "(*)";
  const std::size_t list = function_type.find(pointer);
  if (list == std::string::npos) {
    throw Error("--kernel: it names no function, but " + function_type);
  }
  const Tokens tokens = tokens_of(std::string_view(function_type).substr(list + pointer.size()));
  std::size_t at = 0;
  std::vector<backends::KernelParameter> parameters;
  for (Tokens words : list_at(tokens, at)) {
    backends::KernelParameter parameter{.name = fmt::format("arg{}", parameters.size())};
    std::erase(words, "volatile");
    std::erase(words, "restrict");
    parameter.is_pointer = !words.empty() && words.back() == "*";
    if (parameter.is_pointer) {
      words.pop_back();
    }
    parameter.is_read_only = std::erase(words, "const") != 0;
    parameter.type = plain_type_name(fmt::to_string(fmt::join(words, " ")));
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

}  // namespace kernlap::cuda
