// Turns the symbol of a host function into the name that reports show.
#pragma once

#include <string>

namespace kernlap::collect {

/// The name with its namespaces, classes and template arguments, but without its return type, its
/// parameters and what a compiler adds to a copy of it. Its file and line tell overloads apart.
std::string function_name(const std::string& symbol);

}  // namespace kernlap::collect
