#include "cli/compared_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "analyze/summary_builder.hpp"
#include "base/child.hpp"
#include "base/process.hpp"
#include "import/trace_set.hpp"

namespace kernlap::cli {
namespace {

constexpr std::string_view results_placeholder = "{results}";

struct BenchmarkTool {
  std::array<std::string_view, 3> header_words;  ///< one line of its usual output has them all
  std::string_view help_word;                    ///< its --help has this
  std::string_view results_flags;                ///< the file's name follows these at once
};

constexpr auto benchmark_tools = std::to_array<BenchmarkTool>(
    {{{"Benchmark", "CPU", "Iterations"},
      "--benchmark_out",
      "--benchmark_out_format=json --benchmark_out="},
     {{"# Benchmark Results"}, "--json", "--json "},
     {{"median", "95%", "samples"}, "--precision", "--format json -o "}});

bool has_word(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

const BenchmarkTool* tool_that_printed(std::string_view output) {
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    output.remove_prefix(std::min(output.size(), line.size() + 1));
    for (const BenchmarkTool& tool : benchmark_tools) {
      if (std::ranges::all_of(tool.header_words,
                              [&](std::string_view word) { return has_word(line, word); })) {
        return &tool;
      }
    }
  }
  return nullptr;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// A plain path stays bare, so that it may also stand within the user's own quotes.
std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '.' || letter == '-' ||
           letter == '_';
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return word;
  }
  return '\'' + replace_all(word, "'", "'\\''") + '\'';
}

std::string text_of_file(const std::string& path) {
  return std::filesystem::exists(path) ? base::File(path, base::File::Mode::read).read_all() : "";
}

}  // namespace

ComparedProgram::ComparedProgram(std::string command, const TemporaryFolder& folder)
    : command_(std::move(command)),
      output_path_(folder / "output"),
      errors_path_(folder / "errors"),
      results_path_(folder / "results.json"),
      trace_path_(folder / "run.klap") {
  if (has_word(command_, results_placeholder)) {
    benchmark_command_ = replace_all(replace_all(command_, "\"{results}\"", results_placeholder),
                                     results_placeholder, quoted_for_shell(results_path_));
    is_known_ = true;
    measure();
    return;
  }
  const int status = run_in_shell(command_);
  if (results_in(output_path_)) {
    benchmark_command_ = command_;
    prints_results_ = true;
    is_known_ = true;
  } else if (const BenchmarkTool* tool = tool_that_printed(text_of_file(output_path_))) {
    benchmark_command_ = with_results_flags(tool->results_flags);
  } else if (status != 0) {
    report_failure(status);
  }
}

compare::RunTimings ComparedProgram::measure() {
  std::optional<compare::RunTimings> run;
  if (!benchmark_command_.empty()) {
    run = run_benchmark();
    if (!run && !is_known_) {
      // It may be a script that does not pass its arguments on. Its kernels can still be compared.
      benchmark_command_.clear();
    }
  }
  if (benchmark_command_.empty()) {
    run = run_profiled();
    if (!run && !is_known_ && find_tool_by_help()) {
      run = run_benchmark();
    }
  }
  if (!run && is_known_ && last_status_ != 0) {
    report_failure(last_status_);
  }
  if (!run) {
    throw Error(fmt::format(
        "'{}' launched no kernel, and gave no benchmark results. If it writes them to a file, put "
        "{} in the place of that file's name",
        command_, results_placeholder));
  }
  is_known_ = true;
  run->source = command_;
  return std::move(*run);
}

int ComparedProgram::run_in_shell(const std::string& command, bool is_profiled) {
  std::vector<std::string> words;
  if (is_profiled) {
    words = {base::executable_path(), "run", "-q", "-o", trace_path_, "--"};
  }
  // The output is kept apart from the errors, because it may be the results.
  words.insert(words.end(), {"/bin/sh", "-c",
                             fmt::format("exec >{}; {}", quoted_for_shell(output_path_), command)});
  last_status_ = base::run_quietly(words, errors_path_);
  return last_status_;
}

void ComparedProgram::report_failure(int status) const {
  std::string text = text_of_file(output_path_) + '\n' + text_of_file(errors_path_);
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  throw Error(fmt::format("'{}' ended with status {}: {}", command_, status,
                          text.substr(text.rfind('\n') + 1, 300)));
}

std::optional<compare::RunTimings> ComparedProgram::results_in(const std::string& path) const {
  const std::string text = text_of_file(path);
  try {
    return compare::parse_results(text, "the results of '" + command_ + "'");
  } catch (const Error&) {
    // Once a program is known to give results, what is wrong with them is worth telling.
    if (is_known_ && last_status_ == 0 && !text.empty()) {
      throw;
    }
    return std::nullopt;
  }
}

std::string ComparedProgram::with_results_flags(std::string_view flags) const {
  return fmt::format("{} {}{}", command_, flags, quoted_for_shell(results_path_));
}

/// A program may end with an error because one benchmark failed, which its results then tell.
std::optional<compare::RunTimings> ComparedProgram::run_benchmark() {
  std::filesystem::remove(results_path_);
  const int status = run_in_shell(benchmark_command_);
  std::optional<compare::RunTimings> run =
      results_in(prints_results_ ? output_path_ : results_path_);
  if (run && status != 0 && std::ranges::none_of(run->by_name, [](const auto& benchmark) {
        return benchmark.second.outcome == compare::Outcome::failed;
      })) {
    report_failure(status);
  }
  return run;
}

std::optional<compare::RunTimings> ComparedProgram::run_profiled() {
  if (const int status = run_in_shell(command_, true); status != 0) {
    report_failure(status);
  }
  analyze::SummaryBuilder builder;
  imports::read_traces({trace_path_}, {}, builder);
  compare::RunTimings run = compare::timings_of(builder.finish());
  return run.by_name.empty() ? std::nullopt : std::optional(std::move(run));
}

/// For a benchmark program that prints no table. Only one that launched no kernel is asked, since
/// there is no other way left to compare it.
bool ComparedProgram::find_tool_by_help() {
  run_in_shell(command_ + " --help");
  const std::string help = text_of_file(output_path_) + text_of_file(errors_path_);
  const auto* const tool = std::ranges::find_if(
      benchmark_tools, [&](const BenchmarkTool& it) { return has_word(help, it.help_word); });
  if (tool == benchmark_tools.end()) {
    return false;
  }
  benchmark_command_ = with_results_flags(tool->results_flags);
  return true;
}

}  // namespace kernlap::cli
