// Compares two programs by running them in turn, for `kernlap compare --run`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/gate.hpp"

namespace kernlap::cli {

/// Runs two shell commands in turn, the old one first in the list, until the gate's verdicts are
/// settled. `rounds` is as the user typed it.
compare::Comparison compare_programs(const std::vector<std::string>& commands,
                                     const std::optional<std::string>& rounds,
                                     const compare::ComparisonRules& given_rules,
                                     const compare::Gate& gate);

}  // namespace kernlap::cli
