#include "collect/host/function_names.hpp"

#include <string_view>

#include "base/text/names.hpp"

namespace kernlap::collect {
namespace {

/// The last list in parentheses holds the parameters. Only qualifiers such as "const" follow it.
std::string_view without_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t at = name.rfind(')') + 1; at-- > 0;) {
    depth += name[at] == ')' ? 1 : 0;
    if (name[at] == '(' && --depth == 0) {
      return name.substr(0, at);
    }
  }
  return name;
}

/// Only a template's symbol has a return type. It ends at the last space outside all brackets.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) {
    return name;
  }
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char character = name[at];
    if (depth == 0 && name.substr(at).starts_with("operator")) {
      break;  // its own symbols need not be in pairs
    }
    depth += character == '<' || character == '(' || character == '{' ? 1 : 0;
    depth -= character == '>' || character == ')' || character == '}' ? 1 : 0;
    if (depth == 0 && character == ' ' && !name.substr(at).starts_with(" const::")) {
      start = at + 1;
    }
  }
  return name.substr(start);
}

}  // namespace

std::string function_name(const std::string& symbol) {
  // A copy of a function has a suffix such as ".cold" or ".isra.0", and a version follows an "@".
  const bool is_mangled = symbol.starts_with("_Z");
  std::string name = symbol.substr(0, symbol.find_first_of(".@", 1));
  if (!is_mangled) {
    return name;
  }
  name = base::demangle(name);
  for (const std::string_view noise : {"(anonymous namespace)::", "[abi:cxx11]"}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) {
      name.erase(at, noise.size());
    }
  }
  return std::string(without_return_type(without_parameters(name)));
}

}  // namespace kernlap::collect
