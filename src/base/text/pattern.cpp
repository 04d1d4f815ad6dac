#include "base/text/pattern.hpp"

#include <algorithm>

#include "base/text/names.hpp"

namespace kernlap::base {

bool matches(std::string_view pattern, std::string_view text) {
  std::size_t at = 0;
  std::size_t after_star = std::string_view::npos;
  std::size_t star_took_until = 0;
  for (std::size_t read = 0; read < text.size();) {
    const bool escaped = at + 1 < pattern.size() && pattern[at] == '\\';
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      star_took_until = read;
    } else if (at < pattern.size() &&
               (pattern[at] == '?' || pattern[at + (escaped ? 1 : 0)] == text[read])) {
      at += escaped ? 2 : 1;
      ++read;
    } else if (after_star != std::string_view::npos) {
      at = after_star;
      read = ++star_took_until;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

bool NameFilter::admits(const std::string& name) const {
  if (include.empty() && exclude.empty()) {
    return true;
  }
  const std::string bare = bare_name(name);
  const auto fits = [&](const std::string& pattern) {
    return matches(pattern, name) || matches(pattern, bare);
  };
  return (include.empty() || std::ranges::any_of(include, fits)) &&
         std::ranges::none_of(exclude, fits);
}

}  // namespace kernlap::base
