// Derives the option --format from a table of formats. An entry of such a table has a `name` and a
// list of `extensions`.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace kernlap::base {

template <class Format>
std::vector<std::string> format_names(const std::vector<Format>& formats) {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) {
    names.push_back(format.name);
  }
  return names;
}

/// The format that was asked for by name. If `asked` is empty, it is the one that the extension of
/// `output` names. It is null if there is none.
template <class Format>
const Format* find_format(const std::vector<Format>& formats, const std::string& asked,
                          const std::string& output) {
  const auto ends_output = [&](const std::string& extension) {
    return output.ends_with(extension);
  };
  const auto found = std::ranges::find_if(formats, [&](const Format& format) {
    return asked.empty() ? std::ranges::any_of(format.extensions, ends_output)
                         : format.name == asked;
  });
  return found != formats.end() ? &*found : nullptr;
}

/// Likewise, but the first of the table is the default.
template <class Format>
Format choose_format(const std::vector<Format>& formats, const std::string& asked,
                     const std::string& output) {
  const Format* format = find_format(formats, asked, output);
  return format != nullptr ? *format : formats.front();
}

}  // namespace kernlap::base
