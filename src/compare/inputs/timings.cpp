#include "compare/inputs/timings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "analyze/summary_builder.hpp"
#include "base/text/paths.hpp"
#include "compare/inputs/google_benchmark.hpp"
#include "compare/inputs/nvbench.hpp"
#include "import/trace_set.hpp"
#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

RunTimings read_json(std::string_view bytes) {
  const JsonValue file = parse_json(bytes);
  if (member_of(file, "benchmarks").is_array()) {
    return is_from_nvbench(file) ? read_nvbench(file) : read_google_benchmark(file);
  }
  if (member_of(file, "kernels").is_array()) {
    throw Error("this is a report; give the trace that it was made from");
  }
  throw Error("the JSON has no list of \"benchmarks\"");
}

RunTimings timings_of_trace(analyze::SummaryBuilder& builder, const std::string& path) {
  RunTimings run = timings_of(builder.finish());
  if (run.by_name.empty()) {
    throw Error(path + ": it holds no kernel or benchmark to compare");
  }
  run.source = path;
  return run;
}

/// The places among the runs of the results read so far, by their sizes and hashes.
using KnownResults = std::map<std::pair<std::size_t, std::size_t>, std::size_t>;

void add_run_of_file(const std::string& path, Runs& runs, KnownResults& known) {
  // The file is opened once, because a pipe gives each byte only once.
  imports::InputFile file(path);
  if (imports::find_format(file) != nullptr) {
    analyze::SummaryBuilder builder;
    imports::read_open_trace(file, builder);
    runs.push_back(timings_of_trace(builder, path));
    return;
  }
  // A copy would look like a second run that agrees perfectly with the first.
  const std::string bytes = file.read_rest();
  const auto [entry, is_new] =
      known.try_emplace({bytes.size(), std::hash<std::string>()(bytes)}, runs.size());
  if (is_new) {
    runs.push_back(parse_results(bytes, path));
  } else {
    RunTimings& original = runs[entry->second];
    original.warnings.push_back(model::describe_copy(path, original.source));
  }
}

}  // namespace

void RunTimings::add_benchmarks(std::vector<std::pair<std::string, Subject>> benchmarks) {
  std::map<std::string, std::size_t> bearers;
  for (const auto& [name, subject] : benchmarks) {
    ++bearers[name];
  }
  std::map<std::string, std::size_t> numbered;
  for (auto& [name, subject] : benchmarks) {
    // With their count in the name, namesakes match only where the other side has as many.
    std::string distinct = name;
    if (const std::size_t count = bearers[name]; count > 1) {
      distinct += fmt::format(" ({} of {})", ++numbered[name], count);
    }
    while (by_name.contains(distinct)) {
      distinct += '\'';
    }
    by_name[distinct] = std::move(subject);
  }
  if (!numbered.empty()) {
    warnings.push_back(fmt::format(
        "Several benchmarks share the name {}{}. They are matched in the order of their files.",
        numbered.begin()->first, numbered.size() > 1 ? ", and so do others" : ""));
  }
}

RunTimings parse_results(std::string_view bytes, const std::string& source) {
  try {
    RunTimings run = read_json(bytes);
    if (run.by_name.empty()) {
      throw Error("it holds no kernel or benchmark to compare");
    }
    if (std::ranges::all_of(run.by_name, [](const auto& benchmark) {
          return benchmark.second.outcome == Outcome::untimed;
        })) {
      throw Error("none of its benchmarks has a valid time in a layout that kernlap knows");
    }
    run.source = source;
    return run;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", source, error.what()));
  }
}

Runs read_runs(const std::vector<std::string>& files) {
  Runs runs;
  KnownResults known;
  std::vector<std::string> traces;
  for (const std::string& path : files) {
    std::error_code error;
    if (std::filesystem::is_regular_file(base::path_of(path), error) &&
        imports::find_format(imports::InputFile(path)) != nullptr) {
      traces.push_back(path);
    } else {
      add_run_of_file(path, runs, known);
    }
  }
  for (const std::vector<imports::Recording>& job :
       imports::group_into_jobs(imports::distinct_recordings(traces))) {
    std::vector<std::string> paths;
    std::vector<std::string> warnings;
    for (const imports::Recording& recording : job) {
      paths.push_back(recording.path);
      paths.insert(paths.end(), recording.companions.begin(), recording.companions.end());
      for (const std::string& copy : recording.copies) {
        warnings.push_back(model::describe_copy(copy, recording.path));
      }
    }
    if (job.size() > 1) {
      warnings.push_back(fmt::format("{} is one of {} ranks of a job, which count as one run.",
                                     paths.front(), job.size()));
    }
    analyze::SummaryBuilder builder;
    imports::read_traces(paths, {}, builder);
    RunTimings& run = runs.emplace_back(timings_of_trace(builder, paths.front()));
    run.warnings.insert(run.warnings.end(), warnings.begin(), warnings.end());
  }
  return runs;
}

}  // namespace kernlap::compare
