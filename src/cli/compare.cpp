#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "base/options/format_choice.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/text/output.hpp"
#include "base/text/paths.hpp"
#include "cli/commands.hpp"
#include "cli/compare_programs.hpp"
#include "compare/gate.hpp"
#include "import/format.hpp"
#include "kernlap/error.hpp"
#include "report/comparison_formats.hpp"
#include "report/formats.hpp"

namespace kernlap::cli {
namespace {

using compare::Runs;

struct CompareOptions {
  std::vector<std::string> paths;
  std::array<std::vector<std::string>, 2> sides;
  std::vector<std::string> commands;
  std::optional<std::string> rounds;
  std::optional<std::string> threshold;
  std::optional<std::string> metric;
  std::vector<std::string> fail_on;
  std::string rows;
  std::string format;
  std::string output;
};

bool may_hold_results(const std::filesystem::path& file) {
  return file.extension() == ".json" ||
         std::ranges::any_of(imports::all_formats(), [&](const imports::Format& format) {
           return std::ranges::any_of(format.endings, [&](std::string_view ending) {
             return file.generic_string().ends_with(ending);
           });
         });
}

Runs read_side(const std::vector<std::string>& paths, const std::string& output) {
  namespace fs = std::filesystem;
  std::set<fs::path> seen;
  std::vector<std::string> distinct;
  std::error_code error;
  for (const std::string& path : paths) {
    const fs::path named = base::path_of(path);
    std::set<fs::path> files{named};
    if (fs::is_directory(named, error)) {
      files = {fs::directory_iterator(named, error), fs::directory_iterator()};
      std::erase_if(files, [](const fs::path& file) {
        // Opening a pipe that nobody writes to would block for ever.
        std::error_code unknown;
        return !may_hold_results(file) || fs::is_other(file, unknown) ||
               fs::is_directory(file, unknown);
      });
    }
    if (files.empty()) {
      throw Error(path + ": the folder holds no .klap or .json file");
    }
    for (const fs::path& file : files) {
      if (fs::equivalent(file, base::path_of(output), error)) {
        throw Error(output + ": the output would replace a file that is being compared");
      }
      // The same run twice would look like two that agree perfectly.
      const fs::path real = fs::weakly_canonical(file, error);
      if (seen.insert(error ? file : real).second) {
        distinct.push_back(file.string());
      }
    }
  }
  return compare::read_runs(distinct);
}

compare::ComparisonRules rules_of(const CompareOptions& options) {
  compare::ComparisonRules rules;
  rules.threshold =
      options.threshold ? base::parse_share("--threshold", *options.threshold) : rules.threshold;
  if (options.metric) {
    rules.metrics = compare::metrics_named(*options.metric);
  }
  if (!options.rows.empty()) {
    rules.rows =
        options.rows == "kernel" ? compare::RowKind::kernel : compare::RowKind::framework_operator;
  }
  return rules;
}

compare::Comparison compare_files(const std::vector<std::string>& base_paths,
                                  const std::vector<std::string>& new_paths,
                                  const std::string& output,
                                  const compare::ComparisonRules& rules) {
  base::ProgressLine progress("Reading the base");
  Runs before = read_side(base_paths, output);
  progress.begin("Reading the new side");
  Runs after = read_side(new_paths, output);
  progress.begin("Comparing");
  return compare::compare(std::move(before), std::move(after), rules);
}

compare::Comparison make_comparison(const CompareOptions& options, const compare::Gate& gate) {
  const compare::ComparisonRules rules = rules_of(options);
  const auto& [base, changed] = options.sides;
  const std::size_t inputs =
      options.paths.size() + base.size() + changed.size() + options.commands.size();
  if (inputs == 2 && options.commands.size() == 2) {
    return compare_programs(options.commands, options.rounds, rules, gate);
  }
  if (options.rounds && options.commands.empty()) {
    throw Error("--rounds goes with --run; of files, each is one run");
  }
  if (inputs == 2 && options.paths.size() == 2) {
    return compare_files({options.paths[0]}, {options.paths[1]}, options.output, rules);
  }
  if (base.empty() || changed.empty() || inputs != base.size() + changed.size()) {
    throw Error("give BASE and NEW; or --base and --new, each with its files; or --run twice");
  }
  return compare_files(base, changed, options.output, rules);
}

std::vector<report::Format> comparison_formats() {
  return report::formats_without(report::Shape::csv);
}

int compare_sides(const CompareOptions& options) {
  const report::Format format =
      base::choose_format(comparison_formats(), options.format, options.output);
  base::require_writable(options.output);
  const compare::Gate gate = compare::Gate::parse(base::split_lists(options.fail_on));
  const compare::Comparison comparison = make_comparison(options, gate);
  base::Output output(options.output);
  report::Content content;
  content.document = [&](std::size_t width) {
    return report::comparison_document(comparison, width, format.name == "markdown");
  };
  content.json = [&] { return report::comparison_json(comparison, gate); };
  content.page = [&] { return report::comparison_page(comparison); };
  output.write(format.render(content, output.stream()));
  output.commit();
  const int status = gate.exit_status(comparison);
  if (status == 2) {
    throw Error(comparison.warnings.back());
  }
  return status;
}

}  // namespace

base::Subcommand compare_command() {
  const auto options = std::make_shared<CompareOptions>();
  return {.name = "compare",
          .help =
              "Tell whether a change in speed is real, and exit with 1 for a regression\n"
              "It reads traces, and JSON from kernlap's harness, Google Benchmark and nvbench.",
          .examples =
              "  kernlap compare --run './old' --run './new'\n"
              "  kernlap compare main/ branch/ --threshold 3% --format markdown\n"
              "  kernlap compare ref.json cmp.json --metric cold --fail-on slower,failed,missing\n"
              "  kernlap compare --base a1.json a2.json a3.json --new b1.json b2.json b3.json",
          .options =
              {{"files", &options->paths, "BASE NEW",
                "Two files, or two folders with a file for each run"},
               {.names = "--base",
                .target = options->sides.data(),
                .value_name = "FILES",
                .help = "The runs before the change",
                .takes_many = true},
               {.names = "--new",
                .target = &options->sides[1],
                .value_name = "FILES",
                .help = "The runs after the change",
                .takes_many = true},
               {"--run", &options->commands, "COMMAND",
                "A shell command to run and measure; give this twice, with the old version first"},
               {"--rounds", &options->rounds, "N",
                "Run each command N times; by default until the verdicts are settled, at most 40 "
                "times"},
               {"--threshold", &options->threshold, "SHARE",
                "The smallest change that matters; 5% by default"},
               {"--metric", &options->metric, "NAME",
                fmt::format("Compare only this sort of time: {}",
                            fmt::join(compare::metric_choices(), ", "))},
               {"--fail-on", &options->fail_on, "LIST",
                "Exit with 1 for any of these: slower, failed, missing, inconclusive, wall; the "
                "first two by default"},
               {"--by",
                &options->rows,
                "ROWS",
                "Compare traces by kernel or by operator; by default by operator only if the "
                "kernels' names differ",
                {"kernel", "operator"}},
               {"--format", &options->format, "FORMAT",
                "The output's format; by default a table, or what the extension of -o implies",
                base::format_names(comparison_formats())},
               {"-o,--output", &options->output, "FILE",
                "Write to this file instead of the standard output"}},
          .execute = [options] { return compare_sides(*options); }};
}

}  // namespace kernlap::cli
