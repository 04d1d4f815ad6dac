#pragma once

#include <string>
#include <vector>

#include "options/command.hpp"

namespace kernlap::cli {

/// Parses the arguments, runs the command that they name, and returns the exit status.
int run_command_line(const std::vector<Command>& commands, std::vector<std::string> arguments);

/// Parses the arguments of a program that has no commands. Returns its exit status.
int run_program(const Command& command, std::vector<std::string> arguments);

}  // namespace kernlap::cli
