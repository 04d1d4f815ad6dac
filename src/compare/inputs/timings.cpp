#include "compare/inputs/timings.hpp"

#include <fmt/core.h>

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

RunTimings with_something_to_compare(RunTimings run, const std::string& path) {
  if (run.by_name.empty()) {
    throw Error(path + ": it holds no kernel or benchmark to compare");
  }
  return run;
}

}  // namespace

RunTimings read_timings(const std::string& path) {
  // The file is opened once, because a pipe gives each byte only once.
  imports::InputFile file(path);
  if (imports::find_format(file) != nullptr) {
    analyze::SummaryBuilder builder;
    imports::read_open_trace(file, builder);
    return with_something_to_compare(timings_of(builder.finish()), path);
  }
  const std::string text = file.read_rest();
  RunTimings run;
  try {
    run = read_json(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
  return with_something_to_compare(std::move(run), path);
}

std::vector<RunTimings> read_runs(const std::vector<std::string>& files) {
  std::vector<RunTimings> runs;
  std::vector<std::string> traces;
  for (const std::string& path : files) {
    std::error_code error;
    if (std::filesystem::is_regular_file(base::path_of(path), error) &&
        imports::find_format(imports::InputFile(path)) != nullptr) {
      traces.push_back(path);
    } else {
      runs.push_back(read_timings(path));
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
    RunTimings& run =
        runs.emplace_back(with_something_to_compare(timings_of(builder.finish()), paths.front()));
    run.warnings.insert(run.warnings.end(), warnings.begin(), warnings.end());
  }
  return runs;
}

}  // namespace kernlap::compare
