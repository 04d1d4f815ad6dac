#include "cli/compare_programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "analyze/summary_builder.hpp"
#include "base/child.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "cli/temporary_folder.hpp"
#include "import/trace_set.hpp"

namespace kernlap::cli {
namespace {

compare::RunTimings profile_once(const std::string& command, const TemporaryFolder& folder) {
  const std::string trace = folder / "run.klap";
  const std::string log = folder / "log";
  const int status = base::run_quietly(
      {base::executable_path(), "run", "-q", "-o", trace, "--", "/bin/sh", "-c", command}, log);
  if (status != 0) {
    std::string text = base::File(log, base::File::Mode::read).read_all();
    text = text.substr(0, text.find_last_not_of('\n') + 1);
    throw Error(fmt::format("'{}' ended with status {}: {}", command, status,
                            text.substr(text.rfind('\n') + 1, 300)));
  }
  analyze::SummaryBuilder builder;
  imports::read_traces({trace}, {}, builder);
  compare::RunTimings run = compare::timings_of(builder.finish());
  return !run.by_name.empty() ? run : throw Error(fmt::format("'{}' launched no kernel", command));
}

}  // namespace

/// Without --rounds it looks three times, and stops once all is settled. Each look spends a third
/// of the risk.
compare::Comparison compare_programs(const std::vector<std::string>& commands,
                                     const std::optional<std::string>& rounds,
                                     compare::ComparisonRules rules) {
  const std::vector<std::int64_t> looks = rounds
                                              ? std::vector{base::parse_count("--rounds", *rounds)}
                                              : std::vector<std::int64_t>{10, 20, 40};
  if (looks[0] < 2) {
    throw Error("--rounds: it takes at least 2");
  }
  rules.is_paired = true;
  rules.risk /= static_cast<double>(looks.size());
  const TemporaryFolder folder;
  std::array<std::vector<compare::RunTimings>, 2> runs;
  std::array<std::size_t, 2> order{0, 1};
  std::mt19937 random{std::random_device()()};
  base::ProgressLine progress("Running");
  compare::Comparison comparison;
  for (std::int64_t round = 0; round <= looks.back(); ++round) {
    progress.update(static_cast<double>(round) / static_cast<double>(looks.back() + 1));
    std::ranges::shuffle(order, random);
    for (const std::size_t side : order) {
      compare::RunTimings run = profile_once(commands[side], folder);
      if (round > 0) {  // the first fills the caches
        runs[side].push_back(std::move(run));
      }
    }
    if (std::ranges::count(looks, round) != 0) {
      comparison = compare::compare(runs[0], runs[1], rules);
      if (comparison.count(compare::Verdict::inconclusive) == 0) {
        break;
      }
    }
  }
  return comparison;
}

}  // namespace kernlap::cli
