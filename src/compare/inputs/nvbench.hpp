// Reads the JSON of nvbench.
#pragma once

#include "compare/inputs/json_input.hpp"
#include "compare/inputs/timings.hpp"

namespace kernlap::compare {

/// It has a list of "benchmarks" as Google Benchmark's JSON does, but with "states" in them.
bool is_from_nvbench(const JsonValue& file);
RunTimings read_nvbench(const JsonValue& file);

}  // namespace kernlap::compare
