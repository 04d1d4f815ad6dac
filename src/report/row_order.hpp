// Sorts the rows of a summary, for the option --sort.
#pragma once

#include <string>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::report {

/// What rows can be sorted by. Names ascend, and figures descend.
std::vector<std::string> sort_keys();
/// `key` is one of sort_keys().
void sort_rows(std::vector<analyze::Row>& rows, const std::string& key);

}  // namespace kernlap::report
