// Reads the JSON of Google Benchmark, which kernlap's harness writes too.
#pragma once

#include "compare/inputs/json_input.hpp"
#include "compare/inputs/timings.hpp"

namespace kernlap::compare {

/// Throws Error.
RunTimings read_google_benchmark(const JsonValue& file);

}  // namespace kernlap::compare
