// Shortens kernels' names to fit a table, and keeps them distinct.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace kernlap::report {

/// A printable name of at most `width` columns for each name. Different names stay different: C++
/// names keep as much of their template arguments as that takes, and else get a number.
std::vector<std::string> shorten_names(const std::vector<std::string>& names, std::size_t width);

}  // namespace kernlap::report
