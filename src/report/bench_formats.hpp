// Benchmark results and comparisons. docs/benchmarks.md and docs/comparing.md list the fields.
#pragma once

#include <string>

#include "compare/bench_result.hpp"
#include "compare/comparison.hpp"
#include "report/document.hpp"

namespace kernlap::report {

Document bench_document(const compare::BenchReport& report);
std::string bench_csv(const compare::BenchReport& report);
/// Google Benchmark's format, with more fields.
std::string bench_json(const compare::BenchReport& report);

Document comparison_document(const compare::Comparison& comparison, std::size_t name_width);
std::string comparison_json(const compare::Comparison& comparison);

}  // namespace kernlap::report
