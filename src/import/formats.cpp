#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "import/foreign_formats.hpp"
#include "import/format.hpp"
#include "import/klap_format.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

/// The beginning of a sentence, or nothing.
std::string_view what_is_wrong_with(const InputFile& file) {
  if (file.is_damaged()) {
    return "its gzip data is cut or damaged, and what is left is ";
  }
  if (file.head().empty()) {
    return "the file is empty, ";
  }
  if (file.head().starts_with(std::string(16, '\0'))) {
    return "the file begins with zeros, as an interrupted export does, and is ";
  }
  if (file.head().starts_with("version https://git-lfs")) {
    return "the file is a pointer of Git LFS, ";
  }
  return "";
}

}  // namespace

Formats all_formats() {
  // A folder is read in the first of these formats that it holds, so the richer ones come first.
  static const std::array formats{
      klap_format(),        database_format(),    xplane_format(),        rocprof_json_format(),
      chrome_json_format(), rocprof_csv_format(), nsight_report_format(),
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
    if (!format.is_foreign) {
      names += fmt::format("{}{}", names.empty() ? "" : ", nor a ", format.name);
    }
  }
  if (std::ranges::any_of(formats, &Format::is_foreign)) {
    names += ", nor a trace of PyTorch, Nsight Systems, rocprofv3 or XLA";
  }
  throw Error(fmt::format("{}: {}not a {}", file.path(), what_is_wrong_with(file), names));
}

}  // namespace kernlap::imports
