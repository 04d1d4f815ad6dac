// Takes the timings of a comparison from the summary of a trace.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyze/summary.hpp"
#include "compare/inputs/timings.hpp"
#include "compare/statistics.hpp"

namespace kernlap::compare {
namespace {

using KernelRows = std::vector<const analyze::Row*>;

const model::Device& device_of_row(const analyze::TraceSummary& summary, const analyze::Row& row) {
  static const model::Device unknown;
  return row.device_id ? summary.devices[*row.device_id].device : unknown;
}

/// A trace that does not know a device's model calls it "GPU 3", and a number tells no models
/// apart.
std::string model_of(const model::Device& device) {
  const std::string& name = device.name;
  const bool is_numbered =
      name.starts_with("GPU ") && name.find_first_not_of("0123456789", 4) == std::string::npos;
  return is_numbered ? "an unnamed GPU" : name;
}

/// The order statistics take the launches as independent, and the slices show a run that wanders.
/// The larger of the two errors counts.
Estimate median_of_launches(const analyze::Distribution& time, const Quantiles& quantiles,
                            const std::vector<Slice>& slices) {
  Estimate median = quantile_of(quantiles, 0.5, static_cast<double>(time.count));
  median.ns = static_cast<double>(*time.median());
  std::vector<double> means_ns;
  std::ranges::transform(slices, std::back_inserter(means_ns),
                         [](const Slice& slice) { return slice.total_ns / slice.count; });
  if (median.error) {
    const double wandering =
        relative_noise(means_ns).value_or(0) / std::sqrt(static_cast<double>(slices.size()));
    median.error = std::max(*median.error, wandering);
  }
  return median;
}

Timing timing_of_launches(const analyze::EventTotals& totals) {
  const analyze::Distribution& time = totals.duration;
  const auto count = static_cast<double>(time.count);
  Timing timing;
  for (const analyze::TrendSlice& slice : totals.trend) {
    if (slice.count != 0) {
      timing.slices.push_back(
          {static_cast<double>(slice.count), static_cast<double>(slice.total_ns)});
    }
  }
  if (timing.slices.empty()) {
    timing.slices.push_back({count, static_cast<double>(time.total_ns)});
  }
  timing.mean = mean_of_slices(timing.slices);
  timing.mean->ns = *time.mean();
  const Quantiles quantiles = [&](double share) {
    return static_cast<double>(*time.percentile(share));
  };
  // Over several work sizes, the median would not see a change in the largest.
  if (totals.sizes.size() <= 1) {
    timing.median = median_of_launches(time, quantiles, timing.slices);
  }
  // A percentile needs some five launches beyond it.
  if (count >= 100) {
    timing.p95 = quantile_of(quantiles, 0.95, count);
  }
  if (count >= 500) {
    timing.p99 = quantile_of(quantiles, 0.99, count);
  }
  return timing;
}

Subject subject_of_kernel(const analyze::TraceSummary& summary, const KernelRows& rows) {
  analyze::EventTotals totals;
  std::int64_t resolution_ns = 0;
  double drift = usual_drift;
  for (const analyze::Row* row : rows) {
    totals.merge(row->totals);
    const model::Device& device = device_of_row(summary, *row);
    resolution_ns = std::max(resolution_ns, device.resolution_ns);
    // A collective's time includes its wait for the other ranks.
    const bool is_collective = (row->totals.site.flags & model::Site::collective) != 0;
    drift = std::max({drift, device.is_cpu ? cpu_device_drift : 0, is_collective ? host_drift : 0});
  }
  Subject subject{.launches = static_cast<double>(totals.count())};
  if (totals.duration.count != 0) {
    Timing& timing = subject.timings[Metric::gpu] = timing_of_launches(totals);
    timing.resolution_ns = static_cast<double>(resolution_ns);
    timing.drift = drift;
  } else {
    subject.outcome = Outcome::untimed;
    subject.cause = "none of its launches has a time";
  }
  if (const std::uint64_t failures = totals.failed + totals.refused; failures != 0) {
    subject.outcome = Outcome::failed;
    subject.cause = fmt::format("{} of its launches failed", failures);
  }
  return subject;
}

/// Tells apart the kernels of one name: by their device's model, by the options of their builds,
/// and by the order in which different sources were first launched.
std::map<std::string, KernelRows> variants_of(const analyze::TraceSummary& summary,
                                              KernelRows rows) {
  std::ranges::stable_sort(rows, {},
                           [](const analyze::Row* row) { return row->totals.first_start_ns; });
  std::set<std::string> models;
  std::map<std::string, std::map<std::uint64_t, std::size_t>> source_numbers;  // by options
  for (const analyze::Row* row : rows) {
    models.insert(model_of(device_of_row(summary, *row)));
    const model::Program program = row->program.value_or(model::Program());
    auto& numbers = source_numbers[program.options];
    numbers.try_emplace(program.source_hash, numbers.size() + 1);
  }
  std::map<std::string, KernelRows> variants;
  for (const analyze::Row* row : rows) {
    const model::Program program = row->program.value_or(model::Program());
    const auto& numbers = source_numbers[program.options];
    std::vector<std::string> marks;
    if (models.size() > 1) {
      marks.push_back(model_of(device_of_row(summary, *row)));
    }
    if (!program.options.empty()) {
      marks.push_back(program.options);
    }
    if (numbers.size() > 1) {
      marks.push_back(
          fmt::format("source {} of {}", numbers.at(program.source_hash), numbers.size()));
    }
    variants[fmt::format("{}", fmt::join(marks, ", "))].push_back(row);
  }
  return variants;
}

void add_kernels(const analyze::TraceSummary& summary, RunTimings& run) {
  std::map<std::string, KernelRows> by_name;
  for (const analyze::Row& row : summary.kernels) {
    by_name[row.name].push_back(&row);
    if (row.device_id) {
      const model::Device& device = device_of_row(summary, row);
      run.devices.insert(model_of(device) +
                         (device.driver.empty() ? "" : ", driver " + device.driver));
      run.trace->resolution_ns =
          std::max(run.trace->resolution_ns, static_cast<double>(device.resolution_ns));
      run.trace->drift = device.is_cpu ? cpu_device_drift : run.trace->drift;
    }
  }
  for (const auto& [name, rows] : by_name) {
    Subject& subject = run.by_name[name] = subject_of_kernel(summary, rows);
    const std::map<std::string, KernelRows> variants = variants_of(summary, rows);
    if (variants.size() == 1) {
      subject.variant = variants.begin()->first;
      continue;
    }
    for (auto& [metric, timing] : subject.timings) {
      timing.median.reset();
    }
    for (const auto& [label, its_rows] : variants) {
      run.trace->variants[name][label] = subject_of_kernel(summary, its_rows);
    }
  }
}

/// Takes the tree of zones, without those that are no operators. What only copies is left to the
/// time of the transfers, as it is in a comparison by kernel.
void add_operators(const analyze::TraceSummary& summary, TraceFacts& trace) {
  std::vector<double> own_launches;
  for (const analyze::ZoneRow& zone : summary.zones) {
    own_launches.push_back(static_cast<double>(zone.launches));
    if (zone.parent) {
      own_launches[*zone.parent] -= static_cast<double>(zone.launches);
    }
  }
  std::vector<OperatorNode>& nodes = trace.operators;
  std::vector<std::optional<std::size_t>> node_of_zone;
  for (const analyze::ZoneRow& zone : summary.zones) {
    std::optional<std::size_t> node = zone.parent ? node_of_zone[*zone.parent] : std::nullopt;
    if (zone.is_operator && zone.device_ns != 0) {
      nodes.push_back(
          {.name = zone.name, .parent = node, .calls = static_cast<double>(zone.totals.count())});
      node = nodes.size() - 1;
    }
    const double launches = own_launches[node_of_zone.size()];
    if (launches <= 0) {
      trace.device_ns -= static_cast<double>(zone.self_device_ns);
    } else if (node) {
      nodes[*node].own_ns += static_cast<double>(zone.self_device_ns);
      nodes[*node].own_launches += launches;
    }
    node_of_zone.push_back(node);
  }
}

double total_ns_of(const std::vector<analyze::Row>& rows) {
  double total_ns = 0;
  for (const analyze::Row& row : rows) {
    total_ns += static_cast<double>(row.totals.duration.total_ns);
  }
  return total_ns;
}

/// The time that some rows' commands keep the devices busy, with the error of their sum.
Timing timing_of_part(std::int64_t busy_ns, const std::vector<analyze::Row>& rows, double drift) {
  Estimate part{.ns = static_cast<double>(busy_ns)};
  double variance = 0;
  for (const analyze::Row& row : rows) {
    const analyze::Distribution& time = row.totals.duration;
    const double deviation_ns = time.stddev().value_or(0.1 * time.mean().value_or(0));
    variance += static_cast<double>(time.count) * deviation_ns * deviation_ns;
  }
  if (const double total_ns = total_ns_of(rows); total_ns > 0) {
    part.error = std::sqrt(variance) / total_ns;
  }
  return {.mean = part, .drift = drift};
}

void add_parts(const analyze::TraceSummary& summary, TraceFacts& trace) {
  const analyze::WallSplit& split = summary.split;
  const auto on_host = [](const Estimate& time) {
    return Timing{.mean = time, .drift = host_drift};
  };
  // The whole program's time: the length of a recorded part may be set by --duration alone.
  const double whole_ns =
      static_cast<double>(split.wall_ns()) + static_cast<double>(split.unrecorded_ns);
  if (!summary.complete || whole_ns <= 0) {
    return;
  }
  trace.parts[Part::wall] = on_host({.ns = whole_ns});
  trace.parts[Part::idle] = on_host({.ns = static_cast<double>(split.idle_ns)});
  trace.parts[Part::kernels] = timing_of_part(split.kernels_ns, summary.kernels, trace.drift);
  trace.parts[Part::transfers] = timing_of_part(split.transfers_ns, summary.transfers, host_drift);
  if (trace.steps > 0) {
    const analyze::Distribution& steps = summary.steps->totals.duration;
    // The ranks of a job keep in step, so they add no evidence.
    trace.parts[Part::step] = on_host(mean_with_spread(
        *steps.mean(), steps.relative_stddev(), trace.steps / static_cast<double>(trace.ranks)));
  }
}

}  // namespace

RunTimings timings_of(const analyze::TraceSummary& summary) {
  RunTimings run;
  TraceFacts& trace = run.trace.emplace();
  const bool lacks_launches = !summary.complete || summary.launches.dropped != 0;
  trace.ranks = std::max<std::size_t>(summary.runs.size(), 1);
  trace.is_from_program = std::ranges::none_of(
      summary.runs, [](const analyze::RunRow& row) { return row.run.kernlap_version.empty(); });
  trace.has_all_launches = trace.is_from_program && !summary.partial && !lacks_launches;
  for (const analyze::RunRow& row : summary.runs) {
    trace.exit_status = trace.exit_status.value_or(0) != 0 ? trace.exit_status : row.exit_status;
  }
  trace.steps = summary.steps ? static_cast<double>(summary.steps->totals.duration.count) : 0;
  trace.device_ns = total_ns_of(summary.kernels) + total_ns_of(summary.transfers);
  trace.launches = static_cast<double>(summary.launches.timed);
  add_operators(summary, trace);
  add_kernels(summary, run);
  add_parts(summary, trace);
  if (lacks_launches && !summary.runs.empty()) {
    run.warnings.push_back(summary.runs.front().path + " lacks some of its launches");
  }
  return run;
}

}  // namespace kernlap::compare
