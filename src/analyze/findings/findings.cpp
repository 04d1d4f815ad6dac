// The rules that turn a summary into advice. docs/reports.md lists them with their thresholds.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "analyze/summary.hpp"
#include "base/text/names.hpp"
#include "base/text/units.hpp"
#include "model/work_size.hpp"

namespace kernlap::analyze {
namespace {

double real(auto number) {
  return static_cast<double>(number);
}

double sum_of(const std::vector<Row>& rows, auto term) {
  double sum = 0;
  for (const Row& row : rows) {
    sum += real(term(row.totals));
  }
  return sum;
}

std::string quoted(const std::string& name) {
  const std::string bare = base::bare_name(name);
  return '"' + (bare.size() > 60 ? bare.substr(0, 57) + "..." : bare) + '"';
}

/// Keeps, of each code, the finding with the most at stake.
class Findings {
 public:
  explicit Findings(const TraceSummary& of)
      : summary(of),
        runs(real(std::max<std::size_t>(1, of.runs.size()))),
        wall_ns(real(of.split.wall_ns())) {}

  /// Below a tenth of the run, a change is hard to even measure.
  [[nodiscard]] bool matters(double gain_ns) const {
    return gain_ns >= std::max(wall_ns / 10, 2e6);
  }

  /// Time in which kernels ran cannot be won by making calls cheaper, however long those blocked.
  [[nodiscard]] double time_without_kernels_ns() const {
    return wall_ns - real(summary.split.kernels_ns);
  }

  void add(const char* code, double gain_ns, std::string evidence, const char* advice) {
    if (!matters(gain_ns)) {
      return;
    }
    Finding finding{code, std::move(evidence), advice,
                    static_cast<std::int64_t>(std::min({gain_ns, wall_ns, 0x1p62}))};
    const auto known = std::ranges::find(list, finding.code, &Finding::code);
    if (known == list.end()) {
      list.push_back(std::move(finding));
    } else if (known->gain_ns < finding.gain_ns) {
      *known = std::move(finding);
    }
  }

  const TraceSummary& summary;
  const double runs;
  const double wall_ns;
  std::vector<Finding> list;
};

void check_round_trips(Findings& findings) {
  const TraceSummary& summary = findings.summary;
  const std::uint64_t launches = summary.launches.timed;
  // Blocking calls are counted by their transfers, as older totals have no rows of waits for them.
  const double waits =
      sum_of(summary.waits,
             [](const EventTotals& it) { return real(it.count()) - real(it.blocking); }) +
      sum_of(summary.transfers, [](const EventTotals& it) { return it.blocking; });
  if (launches >= 20 && waits >= 0.8 * real(launches)) {
    findings.add(
        "wait_per_launch", real(summary.round_trip_ns),
        fmt::format("The host waited {} times for {} launches, and the device stood idle for {} "
                    "in the round trips.",
                    base::format_count(static_cast<std::uint64_t>(std::min(waits, 0x1p62))),
                    base::format_count(launches), base::format_time(summary.round_trip_ns)),
        "Enqueue many launches, and wait once.");
  }
}

void check_late_host(Findings& findings) {
  const TraceSummary& summary = findings.summary;
  if (summary.launches.timed < 3 || summary.host_late_ns < summary.split.wall_ns() / 4) {
    return;
  }
  const double late_ns = real(summary.host_late_ns);
  std::string culprit =
      "Mark the host's work with KERNLAP_ZONE or NVTX to see what fills the gaps.";
  const auto zone = std::ranges::max_element(summary.zones, {}, &ZoneRow::self_host_late_ns);
  if (zone != summary.zones.end()) {
    // Several threads can be in one zone at once, and then their sum is more than the gaps.
    const double zone_ns = std::min(real(zone->self_host_late_ns) / findings.runs, late_ns);
    if (zone_ns > late_ns / 4) {
      culprit = fmt::format("The zone {} holds {} of that time.", quoted(summary.path_of(*zone)),
                            base::format_time(zone_ns));
    }
  }
  findings.add("host_busy", late_ns,
               fmt::format("Between commands, the device stood idle for {} while the host was busy "
                           "elsewhere. {}",
                           base::format_time(summary.host_late_ns), culprit),
               "Shorten that work, or enqueue the next kernels before it so that the two overlap.");
}

void check_transfers(Findings& findings) {
  const TraceSummary& summary = findings.summary;
  const WallSplit& split = summary.split;
  const auto mean_sum = [&](auto term) { return sum_of(summary.transfers, term) / findings.runs; };
  const double tiny = mean_sum([](const EventTotals& it) { return it.tiny; });
  const double with_calls_ns = mean_sum([](const EventTotals& it) {
    return std::max(real(it.tiny_ns),
                    real(it.lead_ns) * real(it.tiny) / std::max(1.0, real(it.duration.count)));
  });
  const double tiny_ns = std::min(with_calls_ns, findings.time_without_kernels_ns());
  if (tiny >= 100 && findings.matters(tiny_ns)) {
    findings.add("tiny_transfers", tiny_ns,
                 fmt::format("{} transfers move 4 KiB or less each, and cost {} with their calls.",
                             base::format_count(static_cast<std::uint64_t>(std::min(tiny, 0x1p62))),
                             base::format_time(tiny_ns)),
                 "Gather the data, and move it in a few large transfers.");
  } else if (split.transfers_ns > split.kernels_ns && !summary.kernels.empty()) {
    findings.add(
        "transfers_dominate", real(split.transfers_ns),
        fmt::format("Transfers took {} and kernels {}.", base::format_time(split.transfers_ns),
                    base::format_time(split.kernels_ns)),
        "Keep data on the device between kernels, and move only what changed.");
  }
  const double pageable_ns = mean_sum([](const EventTotals& it) { return it.pageable_ns; });
  findings.add("pageable_memory", pageable_ns,
               fmt::format("Copies from or to pageable host memory took {}.",
                           base::format_time(pageable_ns)),
               "Allocate that memory pinned (cudaMallocHost, or pin_memory in PyTorch), and copy "
               "asynchronously.");
}

void check_builds(Findings& findings) {
  const TraceSummary& summary = findings.summary;
  double repeated_ns = 0;
  const Row* worst = nullptr;
  for (const Row& build : summary.builds) {
    const Distribution& time = build.totals.duration;
    const double runs = real(build.runs);
    if (build.program && real(time.count) >= 3 * runs) {
      repeated_ns +=
          std::max(0.0, real(time.total_ns) - (runs * real(time.most_ns))) / findings.runs;
      worst = worst != nullptr ? worst : &build;
    }
  }
  if (worst != nullptr && findings.matters(repeated_ns)) {
    findings.add(
        "repeated_builds", repeated_ns,
        fmt::format(
            "The same source was built {} times with the same options; the repeats took {}.",
            base::format_count(worst->totals.duration.count / worst->runs),
            base::format_time(repeated_ns)),
        "Build each program once, and keep it and its kernels.");
  } else if (!summary.builds.empty() &&
             real(summary.split.builds_ns) >= std::max(findings.wall_ns / 2, 5e8)) {
    findings.add("builds_dominate", real(summary.split.builds_ns),
                 fmt::format("Builds took {}, which is {} of the {}.",
                             base::format_time(summary.split.builds_ns),
                             base::format_share(real(summary.split.builds_ns), findings.wall_ns),
                             summary.split.unrecorded_ns == 0 ? "run" : "part shown"),
                 "Build fewer variants, or save the built binaries and load them the next time.");
  }
}

void check_launch_cost(Findings& findings) {
  double cost_ns = 0;
  double run_ns = 0;
  std::uint64_t launches = 0;
  const Row* worst = nullptr;
  for (const Row& row : findings.summary.kernels) {
    const EventTotals& tally = row.totals;
    const std::int64_t own_cost_ns = std::max(tally.stages[0].total_ns, tally.lead_ns);
    if (own_cost_ns > tally.duration.total_ns && tally.duration.mean() < 50'000 &&
        tally.duration.count > 1) {
      cost_ns += real(own_cost_ns);
      run_ns += real(tally.duration.total_ns);
      launches += tally.duration.count;
      worst = worst != nullptr && worst->totals.count() >= tally.count() ? worst : &row;
    }
  }
  if (worst != nullptr && launches >= 100) {
    findings.add(
        "short_kernels", std::min(cost_ns / findings.runs, findings.time_without_kernels_ns()),
        fmt::format("{} launches, most often of {}, run for {} each but take {} to launch.",
                    base::format_count(launches), quoted(worst->name),
                    base::format_time(run_ns / real(launches)),
                    base::format_time(cost_ns / real(launches))),
        "Give each launch more work, fuse kernels, or replay them from a graph.");
  }
}

void check_first_launch(Findings& findings, const Row& row) {
  const EventTotals& tally = row.totals;
  const double first_ns = real(tally.first_ns) + real(tally.first_lead_ns);
  const double usual_ns =
      real(*tally.duration.median()) + (real(tally.lead_ns) / real(tally.duration.count));
  if (tally.duration.count >= 5 && first_ns >= 10 * usual_ns) {
    findings.add(
        "slow_first_launch", first_ns - usual_ns,
        fmt::format("The first launch of {} took {} with the delay before it; later ones take {}.",
                    quoted(row.name), base::format_time(first_ns), base::format_time(usual_ns)),
        "It pays for compiling, loading or first touching memory. Keep the driver's cache on, or "
        "launch once early, while the host sets up.");
  }
}

/// The least time in each part of the trend: noise only ever adds.
double floor_of(std::span<const TrendSlice> slices) {
  return real(std::ranges::min(slices, {}, &TrendSlice::least_ns).least_ns);
}

void report_slowdown(Findings& findings, const Row& row, const Slowdown& slowdown) {
  findings.add(
      "slowing_kernel", slowdown.lost_ns / real(row.runs),
      fmt::format("At one work size, {} slowed from {} to {} over the run.", quoted(row.name),
                  base::format_time(slowdown.early_ns), base::format_time(slowdown.late_ns)),
      "Look for data that grows or turns into denormals or NaNs, and for a device that throttles.");
}

/// How many launches are in the wrong group, at least, if the longest work sizes are taken to be
/// the slow group. It counts launches, as one stalled launch can move a size's mean a long way.
double unexplained_by_size(const EventTotals& tally, double slow) {
  const auto mean_ns = [](const SizeTotals& size) {
    return real(size.total_ns) / real(size.count);
  };
  std::vector<SizeTotals> sizes = tally.sizes;
  std::ranges::sort(sizes, std::greater(), mean_ns);
  double least = std::min(slow, real(tally.duration.count) - slow);
  double longest = 0;
  for (std::size_t index = 1; index < sizes.size(); ++index) {
    longest += real(sizes[index - 1].count);
    if (mean_ns(sizes[index - 1]) >= 1.5 * mean_ns(sizes[index])) {
      least = std::min(least, std::abs(slow - longest));
    }
  }
  return least;
}

void check_two_speeds(Findings& findings, const Row& row) {
  const Distribution& time = row.totals.duration;
  const bool runs_differ = row.imbalance.most_ns / 2 > row.imbalance.least_ns;  // which explains it
  if (time.count < 20 || runs_differ || row.totals.sizes.size() == EventTotals::max_sizes) {
    return;
  }
  const double fast_ns = real(*time.percentile(0.1));
  const double slow_ns = real(*time.percentile(0.9));
  if (slow_ns < 4 * fast_ns || fast_ns <= 0) {
    return;
  }
  // Two groups leave the middle third between them nearly empty.
  const double third = std::cbrt(slow_ns / fast_ns);
  double between = 0;
  double slow = 0;
  for (const Distribution::Bin& bin : time.histogram()) {
    between +=
        real(bin.ns) > fast_ns * third && real(bin.ns) < slow_ns / third ? real(bin.count) : 0;
    slow += real(bin.ns) >= slow_ns / third ? real(bin.count) : 0;
  }
  if (between <= 0.1 * real(time.count) && slow >= 0.2 * real(time.count) &&
      unexplained_by_size(row.totals, slow) >= 0.15 * real(time.count)) {
    findings.add(
        "two_speeds", (real(time.total_ns) - (fast_ns * real(time.count))) / real(row.runs),
        fmt::format("{} takes either about {} or about {} ({} of launches), and work size "
                    "does not explain it.",
                    quoted(row.name), base::format_time(fast_ns), base::format_time(slow_ns),
                    base::format_share(slow, real(time.count))),
        "Compare the arguments and data of a slow launch with a fast one's, and look for "
        "other work on the device.");
  }
}

/// The share of a device's compute units that a launch can keep busy.
double occupancy(const model::Site& size, const model::Device& device) {
  double groups = 1;
  for (std::size_t at = 0; at < size.dimensions; ++at) {
    groups *= std::ceil(real(size.global[at]) / std::max(1.0, real(size.local[at])));
  }
  constexpr double narrowest_group = 32;  // that a GPU's driver would choose
  groups = size.local[0] == 0 && !device.is_cpu ? std::ceil(groups / narrowest_group) : groups;
  return device.compute_units != 0 ? groups / real(device.compute_units) : 1;
}

void check_occupancy(Findings& findings, const Row& row) {
  const DeviceRow& device = findings.summary.devices[*row.device_id];
  for (const SizeTotals& size : row.totals.sizes) {
    const double share = occupancy(size.site, device.device);
    // Where launches overlap, others fill the device.
    const double alone_ns =
        std::min(real(size.total_ns) / real(row.runs), real(device.busy_ns.value_or(0)));
    if (share <= 0.5 && real(size.total_ns) >= 50'000 * real(size.count) &&
        alone_ns * real(row.runs) >= 0.75 * real(size.total_ns)) {
      findings.add(
          "device_underused", alone_ns * (1 - share),
          fmt::format("At size {}, {} has work-groups for {} of the device's {} compute units.",
                      model::format_work_size(size.site), quoted(row.name),
                      base::format_share(share, 1), device.device.compute_units),
          "Split the work into more work-groups: smaller ones, or less work for each item.");
    }
  }
}

void check_balance(Findings& findings, const char* code,
                   const std::vector<std::pair<double, std::string>>& loads) {
  if (loads.size() < 2) {
    return;
  }
  const auto& [most_ns, slowest] = *std::ranges::max_element(loads);
  double mean_ns = 0;
  for (const auto& load : loads) {
    mean_ns += load.first / real(loads.size());
  }
  if (most_ns >= 1.4 * mean_ns) {
    findings.add(code, most_ns - mean_ns,
                 fmt::format("The others wait for {}: it worked for {}, against a mean of {}.",
                             slowest, base::format_time(most_ns), base::format_time(mean_ns)),
                 "Share the work out evenly, or in proportion to each one's speed.");
  }
}

/// Ranks that were recorded for different lengths of time cannot be held against each other.
bool runs_are_recorded_alike(const TraceSummary& summary) {
  if (summary.split.unrecorded_ns == 0) {
    return true;
  }
  const auto wall_ns = [](const RunRow& run) { return real(run.split.wall_ns()); };
  const auto [shortest, longest] = std::ranges::minmax_element(summary.runs, {}, wall_ns);
  return wall_ns(*longest) <= 1.1 * wall_ns(*shortest);
}

void check_balances(Findings& findings) {
  const TraceSummary& summary = findings.summary;
  std::vector<std::pair<double, std::string>> loads;
  for (const RunRow& run : summary.runs) {
    if (run.run.rank) {
      loads.emplace_back(real(run.split.kernels_ns), run.label());
    }
  }
  if (runs_are_recorded_alike(summary)) {
    check_balance(findings, "rank_imbalance", loads);
  }
  // Only devices that run the same kernel share a job.
  std::set<std::uint32_t> devices;
  for (const Row& row : summary.kernels) {
    if (row.name == summary.kernels.front().name && row.device_id && summary.runs.size() == 1) {
      devices.insert(*row.device_id);
    }
  }
  loads.clear();
  for (const std::uint32_t id : devices) {
    loads.emplace_back(real(summary.devices[id].busy_ns.value_or(0)), fmt::format("device {}", id));
  }
  check_balance(findings, "device_imbalance", loads);
}

/// Whether commands were lost. One that is lost may have been long, so even one counts.
bool lacks_commands(const TraceSummary& summary) {
  const auto tells_of_loss = [](const model::Notice& warning) {
    return warning.code == "damaged" || warning.code == "cuda_records_dropped";
  };
  return summary.launches.dropped + summary.dropped_others != 0 ||
         std::ranges::any_of(summary.warnings, tells_of_loss);
}

}  // namespace

std::optional<Slowdown> find_slowdown(const EventTotals& tally) {
  const std::span trend(tally.trend);
  if (tally.duration.count < 16 || trend.size() < 8 || tally.sizes.size() > 1) {
    return std::nullopt;
  }
  const std::size_t quarter = trend.size() / 4;
  const double early_ns = floor_of(trend.first(quarter));
  const double late_ns = floor_of(trend.last(quarter));
  if (late_ns < 2.5 * early_ns || floor_of(trend.subspan(2 * quarter)) < 1.25 * early_ns) {
    return std::nullopt;
  }
  return Slowdown{early_ns, late_ns,
                  real(tally.duration.total_ns) - (early_ns * real(tally.duration.count))};
}

std::vector<Finding> find_faults(const TraceSummary& summary) {
  Findings findings(summary);
  const std::uint64_t few = summary.launches.timed / 100;
  // Where commands are missing or have no time, the device only seems idle.
  const bool idle_is_known =
      !summary.has_unmarked_gaps && !lacks_commands(summary) && summary.launches.suspect <= few;
  if (idle_is_known) {
    check_late_host(findings);
  }
  // These weigh some commands against all the others, so they need to see them all.
  if (idle_is_known && summary.hidden_launches + summary.hidden_transfers <= few) {
    check_round_trips(findings);
    check_transfers(findings);
    check_launch_cost(findings);
  }
  check_builds(findings);
  if (!lacks_commands(summary)) {
    check_balances(findings);
  }
  for (const Row& row : summary.kernels) {
    const EventTotals& tally = row.totals;
    if (tally.duration.count == 0 || !row.device_id ||
        (tally.site.flags & EventTotals::overflow) != 0 ||
        !findings.matters(real(tally.duration.total_ns) + real(tally.first_lead_ns))) {
      continue;
    }
    if (idle_is_known && !tally.may_miss_first) {
      check_first_launch(findings, row);
    }
    if (row.slowdown) {
      report_slowdown(findings, row, *row.slowdown);
    } else {
      check_two_speeds(findings, row);
    }
    check_occupancy(findings, row);
  }
  std::ranges::stable_sort(findings.list, std::greater(), &Finding::gain_ns);
  findings.list.resize(std::min<std::size_t>(findings.list.size(), 5));
  return std::move(findings.list);
}

}  // namespace kernlap::analyze
