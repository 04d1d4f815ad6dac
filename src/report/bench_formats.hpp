// Benchmark results and comparisons. docs/benchmarks.md and docs/comparing.md list the fields.
#pragma once

#include <string>

#include "analyze/bench_result.hpp"
#include "analyze/comparison.hpp"
#include "report/document.hpp"

namespace kernlap::report {

Document bench_document(const analyze::BenchReport& report);
std::string bench_csv(const analyze::BenchReport& report);
/// Google Benchmark's format, with more fields.
std::string bench_json(const analyze::BenchReport& report);

Document comparison_document(const analyze::Comparison& comparison, std::size_t name_width);
std::string comparison_json(const analyze::Comparison& comparison);

}  // namespace kernlap::report
