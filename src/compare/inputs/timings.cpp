#include "compare/inputs/timings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analyze/summary_builder.hpp"
#include "base/text/paths.hpp"
#include "compare/statistics.hpp"
#include "import/trace_set.hpp"
#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

using nlohmann::json;

/// PowerShell's > writes UTF-16. JSON can spell each of its units as an escape.
std::string from_utf16(std::string_view bytes) {
  const bool is_big = bytes[0] == '\xfe';
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const unsigned unit = static_cast<unsigned char>(bytes[at + (is_big ? 0 : 1)]) * 256U +
                          static_cast<unsigned char>(bytes[at + (is_big ? 1 : 0)]);
    text += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unit);
  }
  return text;
}

/// Google Benchmark writes NaN and Infinity, which JSON does not have.
std::string with_nulls(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"-Infinity", "Infinity", "-NaN", "NaN",
                                                  "-nan",      "nan",      "-inf", "inf"};
  std::string out;
  for (bool in_string = false; !text.empty();) {
    const auto* word =
        in_string ? words.end()
                  : std::ranges::find_if(words, [&](auto it) { return text.starts_with(it); });
    const std::size_t length = word != words.end()
                                   ? word->size()
                                   : std::min<std::size_t>(text.size(), text[0] == '\\' ? 2 : 1);
    in_string = in_string != (text[0] == '"');
    out += word != words.end() ? "null" : text.substr(0, length);
    text.remove_prefix(length);
  }
  return out;
}

/// nvbench writes its numbers as strings.
std::optional<double> number_in(const json& value) {
  double number = -1;
  if (value.is_number()) {
    number = value.get<double>();
  } else if (const auto* text = value.get_ptr<const std::string*>()) {
    number = std::from_chars(text->data(), text->data() + text->size(), number).ptr ==
                     text->data() + text->size()
                 ? number
                 : -1;
  }
  return std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

const json& member(const json& object, const char* key) {
  static const json none;
  return object.is_object() && object.contains(key) ? object[key] : none;
}

std::string text_in(const json& object, const char* key) {
  return member(object, key).is_string() ? object[key].get<std::string>() : "";
}

struct Rows {
  std::vector<double> repetitions;
  std::vector<double> samples;
  std::map<std::string, double> aggregates;
  std::string problem = "it has no valid time";
};

void add_google_row(const json& row, Rows& rows) {
  if (member(row, "error_occurred") == true || member(row, "skipped") == true) {
    rows.problem = member(row, "skipped") == true
                       ? "it was skipped: " + text_in(row, "skip_message")
                       : "it failed: " + text_in(row, "error_message");
    return;
  }
  const std::map<std::string, double> units{{"", 1},     {"ns", 1},   {"us", 1e3},
                                            {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(text_in(row, "time_unit"));
  if (unit == units.end()) {
    throw Error(fmt::format("{} has the unknown time unit '{}'", text_in(row, "name"),
                            text_in(row, "time_unit")));
  }
  const std::optional<double> time = number_in(member(row, "real_time"));
  if (time && text_in(row, "run_type") == "aggregate") {
    rows.aggregates[text_in(row, "aggregate_name")] = *time * unit->second;
  } else if (time) {
    rows.repetitions.push_back(*time * unit->second);
  }
  for (const json& sample : member(row, "samples_ns")) {
    if (const std::optional<double> ns = number_in(sample)) {
      rows.samples.push_back(*ns);
    }
  }
}

Timing timing_of(Rows& rows) {
  if (!rows.repetitions.empty()) {
    const double median_ns = median_of(rows.repetitions);
    return {.ns = median_ns,
            .noise = relative_noise(rows.samples.empty() ? rows.repetitions : rows.samples),
            .median_ns = median_ns,
            .mean_ns = std::accumulate(rows.repetitions.begin(), rows.repetitions.end(), 0.0) /
                       static_cast<double>(rows.repetitions.size())};
  }
  const auto aggregate = [&](const char* name) {
    return rows.aggregates.contains(name) ? std::optional(rows.aggregates[name]) : std::nullopt;
  };
  Timing timing{.median_ns = aggregate("median"), .mean_ns = aggregate("mean")};
  timing.is_mean = !timing.median_ns;
  timing.ns = timing.is_mean ? timing.mean_ns : timing.median_ns;
  if (!timing.ns) {
    return {.problem = rows.problem};
  }
  if (aggregate("stddev") && *timing.ns > 0) {
    timing.noise = *aggregate("stddev") / *timing.ns;
  }
  return timing;
}

/// The harness writes this format too.
RunTimings read_google(const json& file) {
  RunTimings run;
  std::map<std::string, Rows> by_name;
  std::set<std::string> on_cpu_device;
  for (const json& row : file["benchmarks"]) {
    const std::string aggregate = text_in(row, "aggregate_name");
    const std::string name =
        text_in(row, member(row, "run_name").is_string() ? "run_name" : "name");
    if (name.empty()) {
      throw Error("a benchmark has no name");
    }
    if (aggregate != "BigO" && aggregate != "RMS") {
      add_google_row(row, by_name[name]);
    }
    if (member(row, "device").is_string()) {
      run.devices.insert(text_in(row, "device") + ", driver " + text_in(row, "driver"));
    }
    if (member(row, "device_is_cpu") == true) {
      on_cpu_device.insert(name);
    }
  }
  for (auto& [name, rows] : by_name) {
    (run.by_name[name] = timing_of(rows)).is_on_cpu_device = on_cpu_device.contains(name);
  }
  if (const std::string host = text_in(member(file, "context"), "host_name");
      run.devices.empty() && !host.empty()) {
    run.devices.insert("the host " + host);
  }
  return run;
}

Timing nvbench_timing(const json& state) {
  std::map<std::string, std::optional<double>> values;
  for (const json& summary : member(state, "summaries")) {
    for (const json& datum : member(summary, "data")) {
      if (text_in(datum, "name") == "value") {
        values[text_in(summary, "tag")] = number_in(member(datum, "value"));
      }
    }
  }
  for (const std::string time : {"nv/cold/time/gpu", "nv/batch/time/gpu", "nv/cpu_only/time/cpu"}) {
    if (const std::optional<double> seconds = values[time + "/mean"]) {
      return {.ns = *seconds * 1e9,
              .noise = values[time + "/stdev/relative"],
              .is_mean = true,
              .mean_ns = *seconds * 1e9};
    }
  }
  return {.problem = member(state, "is_skipped") == true
                         ? "it was skipped: " + text_in(state, "skip_reason")
                         : "it has no valid time"};
}

RunTimings read_nvbench(const json& file) {
  RunTimings run;
  for (const json& device : member(file, "devices")) {
    run.devices.insert(text_in(device, "name"));
  }
  for (const json& benchmark : file["benchmarks"]) {
    for (const json& state : member(benchmark, "states")) {
      run.by_name[text_in(benchmark, "name") + ' ' + text_in(state, "name")] =
          nvbench_timing(state);
    }
  }
  return run;
}

RunTimings read_json(std::string text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    text = from_utf16(text);
  }
  json file;
  try {
    file = json::parse(with_nulls(text), [](int depth, auto&&...) {
      return depth < 64 ? true : throw Error("the JSON nests too deeply");
    });
  } catch (const json::exception& error) {
    const std::string what = error.what();
    throw Error(text.empty() ? "the file is empty"
                             : "neither a trace nor JSON: " + what.substr(what.find(' ') + 1, 200));
  }
  if (!member(file, "benchmarks").is_array()) {
    throw Error(member(file, "kernels").is_array()
                    ? "this is a report; give the trace that it was made from"
                    : "the JSON has no list of \"benchmarks\"");
  }
  const auto has_states = [](const json& benchmark) {
    return member(benchmark, "states").is_array();
  };
  return std::any_of(file["benchmarks"].begin(), file["benchmarks"].end(), has_states)
             ? read_nvbench(file)
             : read_google(file);
}

RunTimings with_something_to_compare(RunTimings run, const std::string& path) {
  if (run.by_name.empty()) {
    throw Error(path + ": it holds no kernel or benchmark to compare");
  }
  return run;
}

}  // namespace

RunTimings timings_of(const analyze::TraceSummary& summary) {
  RunTimings run;
  std::map<std::string, analyze::EventTotals> tallies;
  for (const analyze::Row& row : summary.kernels) {
    tallies[row.name].merge(row.totals);
    if (row.device_id) {
      const model::Device& device = summary.devices[*row.device_id].device;
      run.devices.insert(device.name + ", driver " + device.driver);
      run.by_name[row.name].is_on_cpu_device |= device.is_cpu;
    }
  }
  for (const auto& [name, tally] : tallies) {
    Timing& timing = run.by_name[name];
    const analyze::Distribution& time = tally.duration;
    timing.launches = tally.count();
    if (time.count == 0) {
      timing.problem = "none of its launches has a time";
      continue;
    }
    // Over several work sizes, the median would not see a change in the largest.
    timing.is_mean = tally.sizes.size() > 1;
    timing.median_ns = static_cast<double>(*time.median());
    timing.mean_ns = time.mean();
    timing.ns = timing.is_mean ? timing.mean_ns : timing.median_ns;
    std::vector<double> stretches;
    stretches.reserve(tally.trend.size());
    for (const analyze::TrendSlice& slice : tally.trend) {
      stretches.push_back(static_cast<double>(slice.total_ns) / static_cast<double>(slice.count));
    }
    timing.noise = stretches.size() >= 3 ? relative_noise(stretches) : std::nullopt;
  }
  // The whole program's time: the length of a recorded part may be set by --duration alone.
  const double whole_ns = static_cast<double>(summary.split.wall_ns()) +
                          static_cast<double>(summary.split.unrecorded_ns);
  if (summary.complete && whole_ns > 0) {
    // It drifts with the host, as a driver on the CPU does.
    run.wall = {.ns = whole_ns, .is_on_cpu_device = true};
  }
  if (!summary.complete || summary.launches.dropped != 0) {
    run.warnings.push_back(summary.runs.front().path + " lacks some of its launches");
  }
  return run;
}

RunTimings read_timings(const std::string& path) {
  // The file is opened once, because a pipe gives each byte only once.
  imports::InputFile file(path);
  if (imports::find_format(file) != nullptr) {
    analyze::SummaryBuilder builder;
    imports::read_open_trace(file, builder);
    return with_something_to_compare(timings_of(builder.finish()), path);
  }
  std::string text = file.read_rest();
  RunTimings run;
  try {
    run = read_json(std::move(text));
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
