// The commands of the kernlap program. Each is defined in a file of its own.
#pragma once

#include <vector>

#include "base/options/subcommand.hpp"

namespace kernlap::cli {

base::Subcommand run_command();
base::Subcommand report_command();
base::Subcommand export_command();
base::Subcommand import_command();
base::Subcommand open_command();
base::Subcommand top_command();
base::Subcommand pause_command();
base::Subcommand resume_command();
base::Subcommand bench_command();
base::Subcommand compare_command();
base::Subcommand doctor_command();
/// Describes all commands. The list outlives it.
base::Subcommand manual_command(const std::vector<base::Subcommand>& all);

}  // namespace kernlap::cli
