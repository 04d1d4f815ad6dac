// Runs benchmarks over their axes and devices, for a benchmark program and for `kernlap bench`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/options/subcommand.hpp"
#include "bench/sampler.hpp"
#include "compare/bench_result.hpp"

namespace kernlap::bench {

struct Axis {
  std::string name;
  std::vector<std::string> values;
  bool is_integer = false;
};

struct detail::Definition {
  std::string name;
  Function function;
  Backend backend = Backend::cpu;
  std::vector<Axis> axes;
  bool is_cold = false;
};

struct detail::Trial {
  Device& device;
  SamplingRules rules;
  compare::BenchResult blank;
  std::function<bool()> is_right;
  std::vector<compare::BenchResult> results;
};

/// What every benchmark program takes.
struct RunnerOptions {
  std::vector<std::string> devices;
  std::optional<std::string> precision;
  std::optional<std::string> time_limit;
  std::string format;
  std::string output;
  bool is_cold = false;

  void add_to(base::Subcommand& command);
  /// Throws Error for a bad value.
  [[nodiscard]] SamplingRules sampling_rules() const;
};

/// Each combination of the axes' values; the last axis changes fastest.
std::vector<compare::Pairs> combinations(const std::vector<Axis>& axes);
std::string trial_name(const std::string& family, const compare::Pairs& values);

/// The context of a report: the machine and the build.
compare::Pairs describe_machine();
/// Writes it where and how the options say. Returns 1 if a result is an error, and else 0.
int write_report(const compare::BenchReport& report, const RunnerOptions& options);

/// Runs the trials whose name `is_chosen`, and writes the report. Returns 1 if a trial failed, and
/// else 0. Throws Error for bad options.
int run_benchmarks(const std::vector<detail::Definition>& definitions, const RunnerOptions& options,
                   const std::function<bool(const std::string&)>& is_chosen);

}  // namespace kernlap::bench
