#include "bench/tuning/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/text/output.hpp"
#include "bench/tuning/results.hpp"

namespace kernlap::bench::tuning {
namespace {

/// The back end whose extension the file has, or else the first that takes source files.
const backends::Descriptor& backend_for(const std::string& source) {
  const backends::Descriptor* chosen = nullptr;
  for (const backends::Descriptor* backend : backends::descriptors()) {
    const backends::SourceLanguage* language = backend->source_language;
    if (language != nullptr && (chosen == nullptr || source.ends_with(language->extension))) {
      chosen = backend;
    }
  }
  if (chosen == nullptr) {
    throw Error("this kernlap has no back end that builds kernels");
  }
  return *chosen;
}

SearchRules parse_rules(const SweepOptions& options) {
  const SamplingRules sampling = options.runner.sampling_rules();
  const SearchRules rules{.race = {.precision = sampling.precision,
                                   .time_limit_ns = sampling.time_limit_ns,
                                   .is_cold = sampling.is_cold},
                          .timeout_ns = base::parse_duration_ns("--timeout", options.timeout),
                          .budget_ns = base::parse_duration_ns("--budget", options.budget),
                          .measures_all = options.measures_all,
                          .only_builds = options.only_builds};
  if (rules.timeout_ns == 0) {
    throw Error("--timeout: no call can end in no time; give a time such as 10s");
  }
  return rules;
}

std::vector<Problem> list_problems(const Plan& plan, bool has_budget) {
  constexpr std::size_t variants_to_draw = 10'000;
  std::mt19937_64 random(1);
  std::vector<Problem> problems;
  for (const Point& point : plan.space.problems()) {
    std::optional<std::vector<Point>> all = plan.space.walk(point);
    if (!all && !has_budget) {
      throw Error(
          "there are too many variants to try them all; restrict them, or give a time for the "
          "search, as in --budget 10min");
    }
    Problem problem{.point = point, .is_whole = all.has_value(), .is_shuffled = has_budget};
    problem.variants = all ? std::move(*all) : plan.space.draw(point, variants_to_draw, random);
    if (problem.variants.empty()) {
      continue;
    }
    if (has_budget) {
      std::ranges::shuffle(problem.variants, random);
    }
    problem.references = plan.references(point);
    for (const Point& reference : problem.references) {
      plan.check(reference);
    }
    for (const Point& variant : problem.variants) {
      plan.check(variant);
    }
    problems.push_back(std::move(problem));
  }
  if (problems.empty()) {
    throw Error("the restrictions and the ranges leave no variant");
  }
  return problems;
}

/// If no variant builds, the fault of one of them. That is a mistake, to be told once and in full.
const Fault* build_fault_of_all(const std::vector<FinishedSearch>& searches) {
  for (const FinishedSearch& search : searches) {
    for (const auto& [point, variant] : search.result.variants) {
      if (variant.fault.cause != Fault::Cause::build) {
        return nullptr;
      }
    }
  }
  return &searches.front().result.variants.begin()->second.fault;
}

std::string indented(const std::string& log) {
  std::string text;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    text.append("\n  ").append(line);
  }
  return text;
}

/// Neither need exist yet.
bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  if (one.empty() || other.empty()) {
    return false;
  }
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(one, error), error);
  return fs::equivalent(one, other, error) ||
         (!whole.empty() && whole == fs::weakly_canonical(fs::absolute(other, error), error));
}

class Sweep {
 public:
  Sweep(const SpaceSettings& settings, const SweepOptions& options)
      : options_(options),
        plan_(settings),
        backend_(backend_for(settings.source)),
        rules_(parse_rules(options)),
        problems_(list_problems(plan_, rules_.budget_ns.has_value())) {
    if (options.jobs) {
      jobs_ = Expression(Excerpt({*options.jobs, "--jobs"}), {}).count({}, 1, 256);
    }
    devices_ = parse_devices(options.runner.devices);
    base::require_writable(options.runner.output);
    if (is_same_file(options.runner.output, options.journal)) {
      throw Error(options.journal + ": the output would replace the journal");
    }
  }

  int run() {
    Testbed first = open_testbed(devices_.empty() ? 0 : devices_.front());
    for (int index = 0; options_.runner.devices.empty() && index < first.device.device_count;
         ++index) {
      devices_.push_back(index);
    }
    for (const int index : devices_) {
      require_device(backend_.harness_devices->backend, index, first.device.device_count);
    }
    open_journal();
    compare::BenchReport report{describe_machine()};
    search_on(std::move(first), devices_.front());
    std::for_each(devices_.begin() + 1, devices_.end(),
                  [&](int index) { search_on_further_device(index); });
    progress_.wipe();
    if (const Fault* fault = build_fault_of_all(searches_)) {
      remove_own_journal();
      throw Error(plan_.settings.source + " does not build:" + indented(fault->log));
    }
    add_results(plan_, {backend_.name, rules_.race.is_cold, rules_.only_builds}, searches_, report);
    add_empty_problems(report);
    std::ranges::move(lost_devices_, std::back_inserter(report.results));
    const int status = write_report(report, options_.runner);
    remove_own_journal();
    const bool lacks_winner = std::ranges::any_of(
        report.outcomes, [](const compare::TuningOutcome& it) { return it.winner.empty(); });
    return lacks_winner ? 1 : status;
  }

 private:
  [[nodiscard]] Testbed open_testbed(int index) const {
    const WorkerSetup setup{&plan_, &backend_, index, rules_.race.is_cold, rules_.only_builds};
    Testbed testbed;
    try {
      testbed.device = testbed.workers.emplace_back(setup).describe();
    } catch (const Fault& fault) {
      throw Error(fault.message);
    }
    testbed.journal_key =
        fmt::format("{} {} {}", index, testbed.device.name, testbed.device.driver);
    // Each worker takes some of a device's own memory for its context.
    const std::size_t usual_jobs =
        std::min(base::usable_processors(), testbed.device.is_cpu ? 8U : 4U);
    while (testbed.workers.size() < jobs_.value_or(usual_jobs)) {
      testbed.workers.emplace_back(setup);
    }
    return testbed;
  }

  /// Without --journal there is one beside an output file, until that file is written.
  void open_journal() {
    const std::string sweep = fmt::format(
        "{} {:x} {} {} {} {}", KERNLAP_VERSION, plan_.fingerprint(), rules_.race.is_cold,
        rules_.measures_all, rules_.only_builds, rules_.timeout_ns.value_or(0));
    const std::string& output = options_.runner.output;
    std::error_code error;
    if (!options_.journal.empty()) {
      journal_ = Journal(options_.journal, sweep, Journal::IfStale::refuse);
    } else if (!output.empty() && output != "-" && !output.starts_with("/dev/") &&
               !std::filesystem::is_other(output, error)) {
      journal_ = Journal(output + ".journal", sweep, Journal::IfStale::replace);
    }
  }

  void remove_own_journal() const {
    if (options_.journal.empty() && !journal_.path().empty()) {
      base::remove_file(journal_.path());
    }
  }

  void search_on(Testbed testbed, int index) {
    const auto search_count = static_cast<std::int64_t>(problems_.size() * devices_.size());
    SearchRules rules = rules_;
    rules.race.resolution_ns = testbed.device.resolution_ns;
    for (const Problem& problem : problems_) {
      const std::int64_t done = std::ssize(searches_);
      if (rules_.budget_ns) {
        const std::int64_t left_ns = *rules_.budget_ns - (base::monotonic_ns() - began_ns_);
        rules.budget_ns = std::max<std::int64_t>(left_ns, 0) / (search_count - done);
      }
      SearchResult result = search(plan_, problem, rules, testbed, journal_, [&](double share) {
        progress_.update((static_cast<double>(done) + std::min(share, 1.0)) /
                         static_cast<double>(search_count));
      });
      searches_.push_back({&problem, testbed.device,
                           devices_.size() > 1 ? std::optional(index) : std::nullopt,
                           std::move(result)});
    }
  }

  void add_empty_problems(compare::BenchReport& report) const {
    const std::string family = report.results.front().family;
    for (const Point& point : plan_.space.problems()) {
      if (std::ranges::count(problems_, point, &Problem::point) == 0) {
        const compare::Pairs axes = plan_.space.problem_axes(point);
        report.results.push_back(
            {.name = trial_name(family, axes),
             .family = family,
             .axes = axes,
             .backend = backend_.name,
             .skipped = "the restrictions and the ranges leave this problem no variant"});
      }
    }
  }

  /// What goes wrong on a later device must not cost the results of the earlier ones.
  void search_on_further_device(int index) {
    try {
      search_on(open_testbed(index), index);
    } catch (const Error& error) {
      const std::string family = std::filesystem::path(plan_.settings.source).stem();
      const compare::Pairs axes{{"device", std::to_string(index)}};
      lost_devices_.push_back({.name = trial_name(family, axes),
                               .family = family,
                               .axes = axes,
                               .backend = backend_.name,
                               .error = error.what()});
    }
  }

  const SweepOptions& options_;
  const Plan plan_;
  const backends::Descriptor& backend_;
  const SearchRules rules_;
  const std::vector<Problem> problems_;
  const std::int64_t began_ns_ = base::monotonic_ns();
  std::optional<std::size_t> jobs_;
  std::vector<int> devices_;
  Journal journal_;
  base::ProgressLine progress_{"Measuring"};
  std::vector<FinishedSearch> searches_;
  std::vector<compare::BenchResult> lost_devices_;
};

}  // namespace

int run_sweep(const SpaceSettings& settings, const SweepOptions& options) {
  return Sweep(settings, options).run();
}

}  // namespace kernlap::bench::tuning
