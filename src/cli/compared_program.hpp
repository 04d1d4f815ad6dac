// One side of `kernlap compare --run`: a benchmark program, which reports its own results, or any
// other program, which is profiled.
#pragma once

#include <optional>
#include <string>

#include "cli/temporary_folder.hpp"
#include "compare/inputs/timings.hpp"

namespace kernlap::cli {

class ComparedProgram {
 public:
  /// Runs the shell command once, to fill the caches and to see from its output what it is. Throws
  /// Error if it fails.
  ComparedProgram(std::string command, const TemporaryFolder& folder);

  /// Runs it once more. Throws Error.
  compare::RunTimings measure();

 private:
  /// Runs a shell command with its standard output and error in files, and gives its status.
  int run_in_shell(const std::string& command, bool is_profiled = false);
  [[noreturn]] void report_failure(int status) const;
  [[nodiscard]] std::optional<compare::RunTimings> results_in(const std::string& path) const;
  [[nodiscard]] std::string with_results_flags(std::string_view flags) const;
  std::optional<compare::RunTimings> run_benchmark();
  std::optional<compare::RunTimings> run_profiled();
  bool find_tool_by_help();

  std::string command_;
  std::string output_path_;
  std::string errors_path_;
  std::string results_path_;
  std::string trace_path_;
  /// The command that makes a benchmark program give its results. Empty if it is profiled.
  std::string benchmark_command_;
  bool prints_results_ = false;
  /// It is known how to measure it, so no other way is tried.
  bool is_known_ = false;
  int last_status_ = 0;
};

}  // namespace kernlap::cli
