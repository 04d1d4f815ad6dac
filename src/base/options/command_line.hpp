// Turns a program's arguments into a run of one of its commands.
#pragma once

#include <string>
#include <vector>

#include "base/options/subcommand.hpp"

namespace kernlap::base {

/// Parses the arguments, runs the command that they name, and returns the exit status.
int run_command_line(const std::vector<Subcommand>& commands, std::vector<std::string> arguments);

/// Parses the arguments of a program that has no commands. Returns its exit status.
int run_program(const Subcommand& command, std::vector<std::string> arguments);

}  // namespace kernlap::base
