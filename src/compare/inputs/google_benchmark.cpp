#include "compare/inputs/google_benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

/// What the rows of one benchmark say of one clock.
struct ClockRows {
  std::vector<double> repetitions_ns;
  std::map<std::string, double> aggregates_ns;
};

/// What all the rows of one benchmark say. A row is a repetition, or an aggregate of them.
struct BenchmarkRows {
  std::string name;
  const JsonValue* first_row = nullptr;
  ClockRows real;
  ClockRows cpu;
  std::vector<double> samples_ns;  ///< only kernlap's harness lists them
  std::set<double> repetition_indices;
  std::optional<std::string> skip_message;
  std::optional<std::string> error_message;
};

/// Which benchmark a row belongs to, and which aggregate it is, if any.
struct RowName {
  std::string benchmark;
  std::string aggregate;
};

std::optional<double> number_in(const JsonValue& row, const char* key) {
  return measurement_of(member_of(row, key));
}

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

/// Releases up to 1.4.1 mark an aggregate only by the ending of its name. A benchmark may well be
/// called "reduce_mean", so an ending counts only beside the others that always come with it.
RowName name_by_ending(const std::string& name, const std::set<std::string>& all_names) {
  const std::size_t split = name.rfind('_');
  if (split == std::string::npos) {
    return {name};
  }
  const std::string stem = name.substr(0, split);
  const std::string ending = name.substr(split + 1);
  const bool has_statistics = all_names.contains(stem + "_stddev") &&
                              (all_names.contains(stem + "_mean") || all_names.contains(stem));
  constexpr auto statistics =
      std::to_array<std::string_view>({"mean", "median", "stddev", "cv", "min", "max"});
  const bool is_statistic = has_statistics && std::ranges::count(statistics, ending) != 0;
  const bool is_fit = all_names.contains(stem + "_BigO") && (ending == "BigO" || ending == "RMS");
  return is_statistic || is_fit ? RowName{stem, ending} : RowName{name};
}

RowName name_of_row(const JsonValue& row, const std::set<std::string>& all_names) {
  const std::string name = text_in(row, "name");
  const std::string run_name = text_in(row, "run_name");
  if (name.empty() && run_name.empty()) {
    throw Error("a benchmark has no name");
  }
  const std::string run_type = text_in(row, "run_type");
  if (run_name.empty() && run_type != "iteration") {
    return name_by_ending(name, all_names);
  }
  return {run_name.empty() ? name : run_name,
          run_type == "aggregate" ? text_in(row, "aggregate_name") : ""};
}

/// Sorts rows into benchmarks, of which several may have one name.
class BenchmarkList {
 public:
  BenchmarkRows& benchmark_of(const JsonValue& row, const RowName& name) {
    const Key key{name.benchmark, number_in(row, "family_index"),
                  number_in(row, "per_family_instance_index")};
    const auto [place, is_new] = latest_.try_emplace(key, benchmarks_.size());
    const bool is_numbered = std::get<1>(key).has_value();
    if (is_new || (!is_numbered && name.aggregate.empty() && begins_namesake(row, place->second))) {
      place->second = benchmarks_.size();
      benchmarks_.push_back({.name = name.benchmark, .first_row = &row});
    }
    return benchmarks_[place->second];
  }

  /// In the order of their registration, which random interleaving hides.
  std::vector<BenchmarkRows> take() {
    std::ranges::stable_sort(benchmarks_, {}, [](const BenchmarkRows& rows) {
      return std::pair(number_in(*rows.first_row, "family_index"),
                       number_in(*rows.first_row, "per_family_instance_index"));
    });
    return std::move(benchmarks_);
  }

 private:
  using Key = std::tuple<std::string, std::optional<double>, std::optional<double>>;

  /// Releases that do not number their benchmarks write all repetitions of each in a row.
  [[nodiscard]] bool begins_namesake(const JsonValue& row, std::size_t latest) const {
    const BenchmarkRows& rows = benchmarks_[latest];
    if (const std::optional<double> index = number_in(row, "repetition_index")) {
      return rows.repetition_indices.contains(*index);
    }
    const bool is_old_layout = !row.contains("run_name") && !row.contains("run_type");
    return is_old_layout && (!rows.real.aggregates_ns.empty() || latest + 1 != benchmarks_.size());
  }

  std::vector<BenchmarkRows> benchmarks_;
  std::map<Key, std::size_t> latest_;
};

void add_row(const JsonValue& row, const std::string& aggregate, BenchmarkRows& rows) {
  if (const std::optional<double> index = number_in(row, "repetition_index")) {
    rows.repetition_indices.insert(*index);
  }
  if (is_set(row, "error_occurred")) {
    rows.error_message = text_in(row, "error_message");
    return;
  }
  if (is_set(row, "skipped")) {
    rows.skip_message = text_in(row, "skip_message");
    return;
  }
  const double unit_ns = nanoseconds_in_unit(row);
  for (const auto& [key, clock] : {std::pair("real_time", &rows.real), {"cpu_time", &rows.cpu}}) {
    const std::optional<double> time = number_in(row, key);
    if (time && aggregate.empty()) {
      clock->repetitions_ns.push_back(*time * unit_ns);
    } else if (time) {
      clock->aggregates_ns[aggregate] = *time * unit_ns;
    }
  }
  for (const JsonValue& sample : list_in(row, "samples_ns")) {
    if (const std::optional<double> ns = measurement_of(sample)) {
      rows.samples_ns.push_back(*ns);
    }
  }
}

std::optional<Timing> timing_of_aggregates(const ClockRows& clock, std::optional<double> count) {
  const auto aggregate = [&](const char* name) {
    const auto found = clock.aggregates_ns.find(name);
    return found != clock.aggregates_ns.end() ? std::optional(found->second) : std::nullopt;
  };
  const std::optional<double> mean_ns = aggregate("mean");
  const std::optional<double> median_ns = aggregate("median");
  const std::optional<double> stddev_ns = aggregate("stddev");
  if (!mean_ns && !median_ns) {
    return std::nullopt;
  }
  const double centre_ns = mean_ns ? *mean_ns : *median_ns;
  const Estimate centre = mean_with_spread(
      centre_ns, stddev_ns && centre_ns > 0 ? std::optional(*stddev_ns / centre_ns) : std::nullopt,
      count);
  Timing timing{.mean_is_spare = true};
  if (mean_ns) {
    timing.mean = centre;
  }
  if (median_ns) {
    timing.median = centre;
    timing.median->ns = *median_ns;
    timing.median->centre_ns = centre_ns;
  }
  return timing;
}

std::optional<Timing> timing_of_clock(const BenchmarkRows& rows, const ClockRows& clock) {
  if (clock.repetitions_ns.empty()) {
    return timing_of_aggregates(clock, number_in(*rows.first_row, "repetitions"));
  }
  // A repetition is itself a mean over many iterations, so their mean adds nothing but outliers.
  return Timing{.median = median_of_samples(clock.repetitions_ns),
                .mean = mean_of_samples(clock.repetitions_ns),
                .mean_is_spare = true};
}

std::map<Metric, Timing> timings_of_google_benchmark(const BenchmarkRows& rows) {
  std::map<Metric, Timing> timings;
  if (const std::optional<Timing> real = timing_of_clock(rows, rows.real)) {
    const bool is_manual = rows.name.find("/manual_time") != std::string::npos;
    timings[is_manual ? Metric::manual : Metric::real] = *real;
  }
  if (const std::optional<Timing> cpu = timing_of_clock(rows, rows.cpu)) {
    timings[Metric::cpu] = *cpu;
  }
  return timings;
}

/// The harness's `real_time` is the median of its samples, which are the device's if it has one.
std::map<Metric, Timing> timings_of_harness(const BenchmarkRows& rows) {
  const JsonValue& row = *rows.first_row;
  const bool is_cold = is_set(row, "cold");
  const Metric on_host = is_cold ? Metric::cold_real : Metric::real;
  const Metric on_device = is_cold ? Metric::cold : Metric::gpu;
  Timing sampled{.median = median_of_samples(rows.samples_ns),
                 .mean = mean_of_samples(rows.samples_ns),
                 .drift = is_set(row, "device_is_cpu") ? cpu_device_drift : usual_drift};
  if (text_in(row, "backend") == "cpu") {
    return {{on_host, sampled}};
  }
  std::map<Metric, Timing> timings{{on_device, sampled}};
  // With a driver on the CPU, the wait for a call shows the scheduler more than it shows the code.
  const std::optional<double> host_ns = number_in(row, "host_ns");
  if (host_ns && !is_set(row, "device_is_cpu")) {
    // The file has no spread for it, so it borrows that of the device's time in the same calls.
    Estimate host = *sampled.median;
    host.ns = *host_ns;
    host.centre_ns.reset();
    timings[on_host] = {.median = host, .drift = host_drift};
  }
  return timings;
}

/// The harness gives each of several devices an axis, as in "sum/n:64/device:1".
std::optional<DeviceTag> device_axis_of(const BenchmarkRows& rows) {
  const std::string number = text_in(member_of(*rows.first_row, "axes"), "device");
  const std::string_view axis = "/device:";
  const std::size_t position = rows.name.rfind(std::string(axis) + number);
  if (number.empty() || position == std::string::npos) {
    return std::nullopt;
  }
  return DeviceTag{position + axis.size(), number, text_in(*rows.first_row, "device")};
}

Subject subject_of_benchmark(const BenchmarkRows& rows) {
  Subject subject{.device = device_axis_of(rows)};
  if (rows.error_message) {
    subject.outcome = Outcome::failed;
    subject.cause = "it failed: " + *rows.error_message;
    return subject;
  }
  subject.timings =
      rows.samples_ns.empty() ? timings_of_google_benchmark(rows) : timings_of_harness(rows);
  if (subject.timings.empty()) {
    subject.outcome = rows.skip_message ? Outcome::skipped : Outcome::untimed;
    subject.cause =
        rows.skip_message ? "it was skipped: " + *rows.skip_message : "it has no valid time";
  }
  return subject;
}

}  // namespace

RunTimings read_google_benchmark(const JsonValue& file) {
  std::set<std::string> all_names;
  for (const JsonValue& row : list_in(file, "benchmarks")) {
    all_names.insert(text_in(row, "name"));
  }
  RunTimings run;
  BenchmarkList list;
  for (const JsonValue& row : list_in(file, "benchmarks")) {
    const RowName name = name_of_row(row, all_names);
    // These two hold a fit across several benchmarks, and no time.
    if (name.aggregate != "BigO" && name.aggregate != "RMS") {
      add_row(row, name.aggregate, list.benchmark_of(row, name));
    }
    if (!text_in(row, "device").empty()) {
      run.devices.insert(text_in(row, "device") + ", driver " + text_in(row, "driver"));
    }
  }
  std::vector<std::pair<std::string, Subject>> benchmarks;
  for (const BenchmarkRows& rows : list.take()) {
    benchmarks.emplace_back(rows.name, subject_of_benchmark(rows));
  }
  run.add_benchmarks(std::move(benchmarks));
  const std::string host = text_in(member_of(file, "context"), "host_name");
  if (run.devices.empty() && !host.empty()) {
    run.devices.insert("the host " + host);
  }
  return run;
}

}  // namespace kernlap::compare
