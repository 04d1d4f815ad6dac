#include "compare/inputs/google_benchmark.hpp"

#include <fmt/core.h>

#include <numeric>

#include "compare/statistics.hpp"
#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

/// What all the rows of one benchmark say. A row is a repetition, or an aggregate of them.
struct BenchmarkRows {
  std::vector<double> repetitions_ns;
  std::vector<double> samples_ns;  ///< only kernlap's harness lists them
  std::map<std::string, double> aggregates_ns;
  std::string problem = "it has no valid time";
  bool is_on_cpu_device = false;
};

double nanoseconds_in_unit(const JsonValue& row) {
  static const std::map<std::string, double> units{{"", 1},     {"ns", 1},   {"us", 1e3},
                                                   {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(text_in(row, "time_unit"));
  if (unit == units.end()) {
    throw Error(fmt::format("{} has the unknown time unit '{}'", text_in(row, "name"),
                            text_in(row, "time_unit")));
  }
  return unit->second;
}

void add_row(const JsonValue& row, BenchmarkRows& rows) {
  rows.is_on_cpu_device = rows.is_on_cpu_device || is_set(row, "device_is_cpu");
  if (is_set(row, "skipped")) {
    rows.problem = "it was skipped: " + text_in(row, "skip_message");
    return;
  }
  if (is_set(row, "error_occurred")) {
    rows.problem = "it failed: " + text_in(row, "error_message");
    return;
  }
  const double unit_ns = nanoseconds_in_unit(row);
  if (const std::optional<double> time = measurement_of(member_of(row, "real_time"))) {
    if (text_in(row, "run_type") == "aggregate") {
      rows.aggregates_ns[text_in(row, "aggregate_name")] = *time * unit_ns;
    } else {
      rows.repetitions_ns.push_back(*time * unit_ns);
    }
  }
  for (const JsonValue& sample : list_in(row, "samples_ns")) {
    if (const std::optional<double> ns = measurement_of(sample)) {
      rows.samples_ns.push_back(*ns);
    }
  }
}

Timing timing_of_repetitions(const BenchmarkRows& rows) {
  const std::vector<double>& times_ns = rows.repetitions_ns;
  const double median_ns = median_of(times_ns);
  const double sum_ns = std::accumulate(times_ns.begin(), times_ns.end(), 0.0);
  return {.ns = median_ns,
          .noise = relative_noise(rows.samples_ns.empty() ? times_ns : rows.samples_ns),
          .median_ns = median_ns,
          .mean_ns = sum_ns / static_cast<double>(times_ns.size())};
}

Timing timing_of_aggregates(const BenchmarkRows& rows) {
  const auto aggregate = [&](const char* name) {
    const auto found = rows.aggregates_ns.find(name);
    return found != rows.aggregates_ns.end() ? std::optional(found->second) : std::nullopt;
  };
  Timing timing{.median_ns = aggregate("median"), .mean_ns = aggregate("mean")};
  timing.is_mean = !timing.median_ns;
  timing.ns = timing.is_mean ? timing.mean_ns : timing.median_ns;
  if (!timing.ns) {
    return {.problem = rows.problem};
  }
  if (const std::optional<double> stddev_ns = aggregate("stddev"); stddev_ns && *timing.ns > 0) {
    timing.noise = *stddev_ns / *timing.ns;
  }
  return timing;
}

/// Such a row holds a fit across several benchmarks, and no time.
bool is_complexity_row(const JsonValue& row) {
  const std::string aggregate = text_in(row, "aggregate_name");
  return aggregate == "BigO" || aggregate == "RMS";
}

}  // namespace

RunTimings read_google_benchmark(const JsonValue& file) {
  RunTimings run;
  std::map<std::string, BenchmarkRows> by_name;
  for (const JsonValue& row : list_in(file, "benchmarks")) {
    const std::string name =
        text_in(row, member_of(row, "run_name").is_string() ? "run_name" : "name");
    if (name.empty()) {
      throw Error("a benchmark has no name");
    }
    if (!is_complexity_row(row)) {
      add_row(row, by_name[name]);
    }
    if (member_of(row, "device").is_string()) {
      run.devices.insert(text_in(row, "device") + ", driver " + text_in(row, "driver"));
    }
  }
  for (const auto& [name, rows] : by_name) {
    Timing timing =
        rows.repetitions_ns.empty() ? timing_of_aggregates(rows) : timing_of_repetitions(rows);
    timing.is_on_cpu_device = rows.is_on_cpu_device;
    run.by_name[name] = std::move(timing);
  }
  const std::string host = text_in(member_of(file, "context"), "host_name");
  if (run.devices.empty() && !host.empty()) {
    run.devices.insert("the host " + host);
  }
  return run;
}

}  // namespace kernlap::compare
