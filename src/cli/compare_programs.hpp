#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/comparison.hpp"

namespace kernlap::cli {

/// Profiles two shell commands in turn, the old one first in the list. `rounds` is as the user
/// typed it.
analyze::Comparison compare_programs(const std::vector<std::string>& commands,
                                     const std::optional<std::string>& rounds,
                                     analyze::ComparisonRules rules);

}  // namespace kernlap::cli
