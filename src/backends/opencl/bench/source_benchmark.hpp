// Turns a kernel in an OpenCL source file into a benchmark.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/runner.hpp"

namespace kernlap::opencl {

/// As the user typed them.
struct SourceOptions {
  std::string file;
  std::string kernel;
  std::vector<std::string> global;
  std::vector<std::string> local;
  std::vector<std::string> arguments;
  std::vector<std::string> defines;
  std::string build_options;
  std::optional<std::string> bytes;
  std::optional<std::string> flops;
};

/// Tries the build and the arguments on one device first, so that a mistake is told once and at
/// once. `options` outlive the result.
bench::detail::Definition define_source_benchmark(const SourceOptions& options,
                                                  std::int64_t device_index);

}  // namespace kernlap::opencl
