#include "bench/runner.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <thread>

#include "base/options/format_choice.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "base/text/output.hpp"
#include "report/bench_formats.hpp"
#include "report/formats.hpp"

namespace kernlap::bench {
namespace {

using compare::BenchReport;
using compare::BenchResult;

std::vector<BenchResult> run_trial(const detail::Definition& definition, Device& device,
                                   const SamplingRules& rules, const BenchResult& blank) {
  detail::Trial trial{device, rules, blank};
  trial.rules.is_cold |= definition.is_cold;
  try {
    State state(trial);
    definition.function(state);
    if (trial.results.empty() && trial.blank.skipped.empty()) {
      throw Error("it called neither measure() nor skip()");
    }
  } catch (const std::exception& error) {
    trial.blank.error = *error.what() != '\0' ? error.what() : "it threw an exception";
  } catch (...) {
    trial.blank.error = "it threw something that is no std::exception";
  }
  if (!trial.blank.error.empty() || !trial.blank.skipped.empty()) {
    return {trial.blank};
  }
  // They may have been set after measure().
  trial.results[0].items = trial.blank.items;
  trial.results[0].bytes = trial.blank.bytes;
  trial.results[0].flops = trial.blank.flops;
  return trial.results;
}

std::vector<int> chosen_devices(Backend backend, int count, const std::vector<std::string>& asked) {
  std::vector<int> indices = backend != Backend::cpu ? parse_devices(asked) : std::vector<int>();
  for (const int index : indices) {
    require_device(backend, index, count);
  }
  for (int index = 0; index < count && (asked.empty() || backend == Backend::cpu); ++index) {
    indices.push_back(index);
  }
  return indices;
}

struct Planned {
  const detail::Definition* definition;
  int device;
  BenchResult blank;
};

void plan(const detail::Definition& definition, const RunnerOptions& options,
          const std::function<bool(const std::string&)>& is_chosen, std::vector<Planned>& trials) {
  std::vector<compare::Pairs> points = combinations(definition.axes);
  std::erase_if(points, [&](const compare::Pairs& point) {
    return !is_chosen(trial_name(definition.name, point));
  });
  std::string unavailable;
  int count = 0;
  try {
    count = points.empty() ? 0 : device_count(definition.backend);
  } catch (const Error& error) {
    unavailable = error.what();
  }
  const std::vector<int> devices =
      count != 0 ? chosen_devices(definition.backend, count, options.devices) : std::vector{0};
  for (const int device : devices) {
    for (compare::Pairs point : points) {
      if (devices.size() > 1) {
        point.emplace_back("device", std::to_string(device));
      }
      trials.push_back({&definition,
                        device,
                        {.name = trial_name(definition.name, point),
                         .family = definition.name,
                         .axes = point,
                         .backend = to_string(definition.backend),
                         .skipped = unavailable}});
    }
  }
}

std::vector<BenchResult> run_planned(Planned& trial, const SamplingRules& rules) {
  if (!trial.blank.skipped.empty()) {
    return {trial.blank};
  }
  try {
    // Anew for each trial, so that one which ruins its context does not take the next with it.
    const std::unique_ptr<Device> device = open_device(trial.definition->backend, trial.device);
    trial.blank.device = device->name;
    trial.blank.driver = device->driver;
    trial.blank.device_is_cpu = device->is_cpu;
    return run_trial(*trial.definition, *device, rules, trial.blank);
  } catch (const Error& error) {
    trial.blank.error = error.what();
    return {trial.blank};
  }
}

std::string render_results(const BenchReport& report, const report::Format& format,
                           std::FILE* stream) {
  report::Content content;
  content.document = [&](std::size_t /*width*/) { return report::bench_document(report); };
  content.json = [&] { return report::bench_json(report); };
  content.csv = [&] { return report::bench_csv(report); };
  content.page = [&] { return report::bench_page(report); };
  return format.render(content, stream);
}

}  // namespace

void RunnerOptions::add_to(base::Subcommand& command) {
  command.options.insert(
      command.options.end(),
      {{"--device", &devices, "N", "Use only these devices, as `kernlap doctor` numbers them"},
       {"--precision", &precision, "SHARE",
        "Measure until the median is known this well; 1% by default"},
       {"--time-limit", &time_limit, "TIME",
        "Measure each benchmark for at most this long; 2s by default"},
       {"--cold", &is_cold, "", "Flush the cache before every call"},
       {"--format", &format, "FORMAT",
        "The output's format; by default a table, or what the extension of -o implies",
        base::format_names(report::formats())},
       {"-o,--output", &output, "FILE",
        "Write the results to this file, and also print the table"}});
}

std::vector<compare::Pairs> combinations(const std::vector<Axis>& axes) {
  std::vector<compare::Pairs> points(1);
  for (const Axis& axis : axes) {
    for (const compare::Pairs& point : std::exchange(points, {})) {
      for (const std::string& value : axis.values) {
        points.emplace_back(point).emplace_back(axis.name, value);
      }
    }
  }
  return points;
}

std::string trial_name(const std::string& family, const compare::Pairs& values) {
  std::string name = family;
  for (const auto& [axis, value] : values) {
    name += fmt::format("/{}:{}", axis, value);
  }
  return name;
}

SamplingRules RunnerOptions::sampling_rules() const {
  SamplingRules rules{.is_cold = is_cold};
  if (precision) {
    rules.precision = base::parse_share("--precision", *precision);
  }
  if (time_limit) {
    rules.time_limit_ns = base::parse_duration_ns("--time-limit", *time_limit);
  }
  return rules;
}

compare::Pairs describe_machine() {
  return {{"date", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
          {"host_name", base::host_name()},
          {"executable", base::executable_path()},
          {"processor", base::processor_name()},
          {"processor_threads", std::to_string(std::thread::hardware_concurrency())},
          {"kernlap_version", KERNLAP_VERSION},
          {"library_build_type", KERNLAP_BUILD_TYPE},
          {"library_compiler", __VERSION__}};
}

int write_report(const BenchReport& report, const RunnerOptions& options) {
  const report::Format format =
      base::choose_format(report::formats(), options.format, options.output);
  base::Output output(options.output);
  if (output.stream() != stdout) {
    std::fputs(render_results(report, report::formats().front(), stdout).c_str(), stdout);
  }
  output.write(render_results(report, format, output.stream()));
  output.commit();
  const bool has_error = std::ranges::any_of(
      report.results, [](const BenchResult& result) { return !result.error.empty(); });
  return has_error ? 1 : 0;
}

int run_benchmarks(const std::vector<detail::Definition>& definitions, const RunnerOptions& options,
                   const std::function<bool(const std::string&)>& is_chosen) {
  const SamplingRules rules = options.sampling_rules();
  std::vector<Planned> trials;
  for (const detail::Definition& definition : definitions) {
    plan(definition, options, is_chosen, trials);
  }
  if (trials.empty()) {
    throw Error("no benchmark fits; --list shows their names");
  }
  base::require_writable(options.output);

  BenchReport report{describe_machine()};
  base::ProgressLine progress("Measuring");
  for (Planned& trial : trials) {
    progress.update(static_cast<double>(&trial - trials.data()) /
                    static_cast<double>(trials.size()));
    std::ranges::move(run_planned(trial, rules), std::back_inserter(report.results));
  }
  progress.wipe();
  return write_report(report, options);
}

}  // namespace kernlap::bench
