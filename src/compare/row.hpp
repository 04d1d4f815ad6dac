// Compares one kernel, operator or benchmark: picks its measures, and joins their verdicts.
#pragma once

#include <optional>
#include <string>

#include "compare/judgement.hpp"

namespace kernlap::compare {

/// What all rows of a comparison share.
struct RowContext {
  const Runs& base;
  const Runs& changed;
  const ComparisonRules& rules;
  Basis basis = Basis::run;
  Standard standard;
};

/// How many measures of this name can give it a verdict. They share the risk of a false alarm.
std::size_t count_tests(const std::string& name, const RowContext& context);

/// None if it ran on neither side.
std::optional<ComparedRow> compare_row(const std::string& name, const RowContext& context);

}  // namespace kernlap::compare
