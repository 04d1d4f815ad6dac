// Benchmark results. docs/benchmarks.md lists the fields.
#pragma once

#include <string>

#include "compare/bench_result.hpp"
#include "compare/statistics.hpp"
#include "report/document.hpp"

namespace kernlap::report {

Document bench_document(const compare::BenchReport& report);
/// The paragraphs on one search, with which bench_document() ends.
Document outcome_document(const compare::TuningOutcome& outcome);
std::string bench_page(const compare::BenchReport& report);
std::string bench_csv(const compare::BenchReport& report);
/// Google Benchmark's format, with more fields.
std::string bench_json(const compare::BenchReport& report);

}  // namespace kernlap::report
