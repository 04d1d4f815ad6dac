#include "cli/compare_programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "cli/compared_program.hpp"

namespace kernlap::cli {
namespace {

/// The rounds after which the verdicts are looked at. A run of a benchmark program is long, and is
/// itself a mean of many samples, so it pays to look early.
std::vector<std::int64_t> usual_looks(bool are_benchmarks) {
  if (are_benchmarks) {
    return {4, 6, 10, 15, 25, 40};
  }
  return {10, 15, 25, 40};
}

}  // namespace

compare::Comparison compare_programs(const std::vector<std::string>& commands,
                                     const std::optional<std::string>& rounds,
                                     const compare::ComparisonRules& given_rules,
                                     const compare::Gate& gate) {
  compare::ComparisonRules rules = given_rules;
  const std::int64_t given_rounds = rounds ? base::parse_count("--rounds", *rounds) : 0;
  if (rounds && given_rounds < 2) {
    throw Error("--rounds: it takes at least 2");
  }
  const TemporaryFolder folder;
  base::ProgressLine progress("Running round 1");
  std::array<ComparedProgram, 2> programs{ComparedProgram(commands[0], folder),
                                          ComparedProgram(commands[1], folder)};
  std::array<compare::Runs, 2> runs;
  std::array<std::size_t, 2> order{0, 1};
  std::mt19937 random{std::random_device()()};
  const auto run_round = [&] {
    std::ranges::shuffle(order, random);
    for (const std::size_t side : order) {
      runs[side].push_back(programs[side].measure());
    }
  };

  run_round();
  const bool are_benchmarks = !runs[0].front().trace;
  if (are_benchmarks != !runs[1].front().trace) {
    throw Error("--run: only '" + commands[are_benchmarks ? 0 : 1] +
                "' is a benchmark program, and its results cannot be compared with a trace");
  }
  const std::vector<std::int64_t> looks =
      rounds ? std::vector{given_rounds} : usual_looks(are_benchmarks);
  rules.is_paired = true;
  rules.risk /= static_cast<double>(looks.size());  // each look spends an equal part of it
  compare::Comparison comparison;
  for (const std::int64_t look : looks) {
    while (std::ssize(runs[0]) < look) {
      progress.begin(fmt::format("Running round {} of {}{}", runs[0].size() + 1,
                                 rounds ? "" : "at most ", looks.back()));
      run_round();
    }
    comparison = compare::compare(runs[0], runs[1], rules);
    if (gate.is_settled(comparison)) {
      break;
    }
  }
  return comparison;
}

}  // namespace kernlap::cli
