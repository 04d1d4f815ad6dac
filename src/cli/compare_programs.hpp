// Compares two programs by running them in turn, for `kernlap compare --run`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/comparison.hpp"

namespace kernlap::cli {

/// Profiles two shell commands in turn, the old one first in the list. `rounds` is as the user
/// typed it.
compare::Comparison compare_programs(const std::vector<std::string>& commands,
                                     const std::optional<std::string>& rounds,
                                     compare::ComparisonRules rules);

}  // namespace kernlap::cli
