#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "import/format.hpp"
#include "import/klap_format.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {

Formats all_formats() {
  static const std::array formats{
      klap_format(),
  };
  return formats;
}

const Format* find_format(const InputFile& file, Formats formats) {
  const auto found = std::ranges::find_if(
      formats, [&](const Format& format) { return format.recognises(file.head()); });
  return found != formats.end() ? &*found : nullptr;
}

const Format& format_of(const InputFile& file, Formats formats) {
  if (const Format* format = find_format(file, formats)) {
    return *format;
  }
  std::string names;
  for (const Format& format : formats) {
    names += fmt::format("{}{}", names.empty() ? "" : ", nor a ", format.name);
  }
  throw Error(fmt::format("{}: {}not a {}", file.path(),
                          file.head().empty() ? "the file is empty, " : "", names));
}

}  // namespace kernlap::imports
