// A report of Nsight Systems, whose format is closed.
#include <fmt/core.h>

#include <string>

#include "import/foreign_formats.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

/// The path as one word of a shell's command.
std::string as_shell_word(const std::string& path) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
  std::string word = path.starts_with('-') ? "./" : "";
  for (const char letter : path) {
    word += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return path.find_first_not_of(harmless) == std::string::npos ? word : '\'' + word + '\'';
}

[[noreturn]] void tell_how_to_export(const InputFile& file) {
  std::string output = file.path();
  for (const std::string_view ending : {".nsys-rep", ".qdrep"}) {
    output.resize(output.size() - (output.ends_with(ending) ? ending.size() : 0));
  }
  throw Error(fmt::format(
      "{}: only Nsight Systems can read its reports. Give kernlap the file that this command "
      "writes: nsys export --type sqlite --output {} {}",
      file.path(), as_shell_word(output + ".sqlite"), as_shell_word(file.path())));
}

}  // namespace

Format nsight_report_format() {
  return {
      .name = "report of Nsight Systems",
      .endings = {".nsys-rep", ".qdrep"},
      .recognises =
          [](std::string_view head) { return head.starts_with("NVIDIA Tegra Profiler Report"); },
      .read = [](InputFile& file, Receiver& /*receiver*/) { tell_how_to_export(file); },
      .is_foreign = true};
}

}  // namespace kernlap::imports
