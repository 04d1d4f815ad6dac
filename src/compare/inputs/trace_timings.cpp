// Takes the timings of a comparison from the summary of a trace.
#include "compare/inputs/timings.hpp"
#include "compare/statistics.hpp"

namespace kernlap::compare {

RunTimings timings_of(const analyze::TraceSummary& summary) {
  RunTimings run;
  std::map<std::string, analyze::EventTotals> by_name;
  for (const analyze::Row& row : summary.kernels) {
    by_name[row.name].merge(row.totals);
    if (row.device_id) {
      const model::Device& device = summary.devices[*row.device_id].device;
      run.devices.insert(device.name + ", driver " + device.driver);
      run.by_name[row.name].is_on_cpu_device |= device.is_cpu;
    }
  }
  for (const auto& [name, totals] : by_name) {
    Timing& timing = run.by_name[name];
    const analyze::Distribution& time = totals.duration;
    timing.launches = totals.count();
    if (time.count == 0) {
      timing.problem = "none of its launches has a time";
      continue;
    }
    // Over several work sizes, the median would not see a change in the largest.
    timing.is_mean = totals.sizes.size() > 1;
    timing.median_ns = static_cast<double>(*time.median());
    timing.mean_ns = time.mean();
    timing.ns = timing.is_mean ? timing.mean_ns : timing.median_ns;
    std::vector<double> stretches;
    stretches.reserve(totals.trend.size());
    for (const analyze::TrendSlice& slice : totals.trend) {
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

}  // namespace kernlap::compare
