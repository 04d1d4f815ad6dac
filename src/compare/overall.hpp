// Compares traces as wholes: their wall time, and the parts that it is made of.
#pragma once

#include "compare/comparison.hpp"

namespace kernlap::compare {

/// Fills in Comparison::overall and ::main_change. Every run is a trace.
void compare_overall(const Runs& base, const Runs& changed, const ComparisonRules& rules,
                     Comparison& comparison);

}  // namespace kernlap::compare
