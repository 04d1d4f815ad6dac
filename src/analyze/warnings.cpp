#include "analyze/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

std::uint64_t sum_over_commands(const TraceSummary& summary, std::uint64_t EventTotals::* counter) {
  std::uint64_t sum = 0;
  for (const std::vector<Row>* rows : {&summary.kernels, &summary.transfers}) {
    for (const Row& row : *rows) {
      sum += row.totals.*counter;
    }
  }
  return sum;
}

/// The codes of warnings which say why kernels could not be recorded.
constexpr auto causes_of_missing_kernels = std::to_array<std::string_view>(
    {"agent_failed", "cupti_busy", "cupti_error", "cupti_failed", "cupti_stopped", "cupti_taken",
     "cupti_version", "hip_hook_taken", "hip_not_captured", "loaded_while_recording",
     "openmp_not_captured", "openmp_not_timed", "mapping_failed", "no_cuda_agent", "no_cuda_driver",
     "no_cupti", "session_out_of_reach"});
/// The codes of warnings which say that recorded events are lost.
constexpr auto signs_of_lost_events =
    std::to_array<std::string_view>({"cuda_records_dropped", "damaged", "hip_records_dropped"});
/// The codes of other warnings which say that some launches may not have been seen.
constexpr auto signs_of_unseen_launches =
    std::to_array<std::string_view>({"children_running", "hip_unknown_record", "hip_version",
                                     "incomplete", "other_tool", "ring_damaged", "unseen_work"});

/// The first warning that has one of these codes, or null.
const model::Notice* find_warning(const TraceSummary& summary,
                                  std::span<const std::string_view> codes) {
  const auto found = std::ranges::find_first_of(summary.warnings, codes, {}, &model::Notice::code);
  return found != summary.warnings.end() ? &*found : nullptr;
}

const model::Notice* find_cause_of_missing_kernels(const TraceSummary& summary) {
  // Any back end may have started before the library could load its agent.
  const auto early_start = std::ranges::find_if(summary.warnings, [](const model::Notice& warning) {
    return warning.code.ends_with("_started_early");
  });
  return early_start != summary.warnings.end() ? &*early_start
                                               : find_warning(summary, causes_of_missing_kernels);
}

std::string why_no_kernels(const TraceSummary& summary) {
  if (summary.hidden_launches != 0) {
    return fmt::format("No kernel is shown: a filter hides {}.",
                       base::counted(summary.hidden_launches, "launch", "launches"));
  }
  if (const model::Notice* cause = find_cause_of_missing_kernels(summary)) {
    return fmt::format("No kernel launch was recorded. The warning {} says why.", cause->code);
  }
  if (summary.partial || summary.split.unrecorded_ns != 0) {
    return "No kernel launch was recorded. A filter, a delay, a duration or a pause left out any "
           "that there were.";
  }
  if (!summary.zones.empty()) {
    return "No work on a device was recorded, so the zones show only time on the host.";
  }
  if (!summary.devices.empty() || !summary.builds.empty()) {
    return "No kernel was launched, although the program used a device. It may have failed or "
           "ended early.";
  }
  return "No kernel was launched. Likely causes: the program found no device or driver and fell "
         "back to the CPU; it uses an API that kernlap does not capture (such as Level Zero); "
         "it uses HIP, and --no-preload was given; it is "
         "statically linked or setuid; or the work ran in a container or with a cleared "
         "environment (see --env-file). `kernlap doctor` shows what works here.";
}

}  // namespace

bool may_have_missed_launches(const TraceSummary& summary) {
  return find_cause_of_missing_kernels(summary) != nullptr ||
         find_warning(summary, signs_of_lost_events) != nullptr ||
         find_warning(summary, signs_of_unseen_launches) != nullptr;
}

bool has_lost_events(const TraceSummary& summary) {
  return summary.launches.dropped + summary.dropped_others != 0 ||
         find_warning(summary, signs_of_lost_events) != nullptr;
}

void add_warnings(TraceSummary& summary) {
  const auto warn = [&](const char* code, std::string message) {
    summary.warnings.push_back({code, std::move(message)});
  };
  // The reader of another profiler's trace has its own words for what the file lacks.
  const auto was_warned = [&](const char* code) {
    return std::ranges::count(summary.warnings, code, &model::Notice::code) != 0;
  };
  const bool is_explained = was_warned("kernels_need_linux") || was_warned("no_kernels");
  if (summary.launches.seen() == 0 && summary.complete && !is_explained) {
    warn("no_kernels", why_no_kernels(summary));
  }
  if (summary.launches.dropped + summary.dropped_others != 0 && !was_warned("unreadable_events")) {
    warn("dropped",
         fmt::format("{} and {} were dropped, and are in no row. The size cap was reached, "
                     "the collector could not keep up, the process could not get memory for a "
                     "ring, or its folder was out of reach.",
                     base::counted(summary.launches.dropped, "launch", "launches"),
                     base::counted(summary.dropped_others, "other event", "other events")));
  }
  if (const std::uint64_t count = sum_over_commands(summary, &EventTotals::suspect)) {
    warn("suspect", fmt::format("{} no time: the driver's stamps were missing or cannot be true.",
                                base::counted(count, "command has", "commands have")));
  }
  if (const std::uint64_t count = sum_over_commands(summary, &EventTotals::unfinished)) {
    warn("unfinished",
         fmt::format("{} no time, not having ended when the program or the trace did.",
                     base::counted(count, "command has", "commands have")));
  }
  const std::uint64_t refused = sum_over_commands(summary, &EventTotals::refused);
  if (const std::uint64_t failed = sum_over_commands(summary, &EventTotals::failed);
      failed + refused != 0) {
    warn("failed",
         fmt::format("The driver refused {}, and {} ended in an error. Check the program's "
                     "error codes.",
                     base::counted(refused, "call", "calls"),
                     base::counted(failed, "command", "commands")));
  }
  std::set<std::string> clocks;
  for (const RunRow& run : summary.runs) {
    clocks.insert(run.run.boot_id + run.run.host);
  }
  if (clocks.size() > 1) {
    warn("hosts_aligned",
         fmt::format("The times of {} hosts are aligned by their wall clocks, and are off by "
                     "as much as those are. Durations are not affected.",
                     clocks.size()));
  }
}

}  // namespace kernlap::analyze
