#include "base/options/command_line.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"

int main(int count, char** words) {
  namespace cli = kernlap::cli;
  kernlap::base::prepare_streams();
  std::vector commands{cli::run_command(),     cli::report_command(), cli::export_command(),
                       cli::import_command(),  cli::open_command(),   cli::top_command(),
                       cli::pause_command(),   cli::resume_command(), cli::bench_command(),
                       cli::compare_command(), cli::doctor_command()};
  commands.push_back(cli::manual_command(commands));
  return kernlap::base::run_command_line(commands, {words + 1, words + count});
}
