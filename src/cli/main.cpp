#include "cli/command_line.hpp"

int main(int count, char** words) {
  namespace cli = kernlap::cli;
  return cli::run_command_line(
      {cli::run_command(), cli::report_command(), cli::export_command(), cli::top_command(),
       cli::pause_command(), cli::resume_command(), cli::doctor_command()},
      {words + 1, words + count});
}
