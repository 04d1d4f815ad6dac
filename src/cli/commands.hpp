#pragma once

#include <vector>

#include "options/command.hpp"

namespace kernlap::cli {

Command run_command();
Command report_command();
Command export_command();
Command open_command();
Command top_command();
Command pause_command();
Command resume_command();
Command bench_command();
Command compare_command();
Command doctor_command();
/// Describes all commands. The list outlives it.
Command manual_command(const std::vector<Command>& all);

}  // namespace kernlap::cli
