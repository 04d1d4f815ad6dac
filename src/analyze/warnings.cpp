#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analyze/summary.hpp"
#include "analyze/units.hpp"

namespace kernlap::analyze {
namespace {

std::uint64_t sum_over_commands(const Summary& summary, std::uint64_t Tally::* counter) {
  std::uint64_t sum = 0;
  for (const std::vector<Row>* rows : {&summary.kernels, &summary.transfers}) {
    for (const Row& row : *rows) {
      sum += row.tally.*counter;
    }
  }
  return sum;
}

std::string why_no_kernels(const Summary& summary) {
  if (summary.partial) {
    return "No kernel launch was recorded. A filter, a delay, a duration or a pause left out any "
           "that there were.";
  }
  if (!summary.devices.empty() || !summary.builds.empty()) {
    return "No kernel was launched, although the program used a device. It may have failed or "
           "ended early.";
  }
  return "No kernel was launched. Likely causes: the program found no device or driver and fell "
         "back to the "
         "CPU; it uses an API that kernlap does not capture (HIP, Vulkan, Level Zero); it is "
         "statically linked or setuid; or the work ran in a container or with a cleared "
         "environment (see --env-file). `kernlap doctor` shows what works here.";
}

}  // namespace

void add_warnings(Summary& summary) {
  const auto warn = [&](const char* code, std::string message) {
    summary.warnings.push_back({code, std::move(message)});
  };
  const bool could_see_kernels =
      std::ranges::count(summary.warnings, "kernels_need_linux", &trace::Notice::code) == 0;
  if (summary.launches.seen() == 0 && summary.complete && could_see_kernels) {
    warn("no_kernels", summary.zones.empty() ? why_no_kernels(summary) : "No kernel was launched.");
  }
  if (summary.launches.dropped + summary.dropped_others != 0) {
    warn("dropped",
         fmt::format("{} and {} were dropped, and are in no row. The size cap was reached, "
                     "or the collector could not keep up.",
                     counted(summary.launches.dropped, "launch", "launches"),
                     counted(summary.dropped_others, "other event", "other events")));
  }
  if (const std::uint64_t count = sum_over_commands(summary, &Tally::suspect)) {
    warn("suspect", fmt::format("{} no time: the driver's stamps were missing or cannot be true.",
                                counted(count, "command has", "commands have")));
  }
  if (const std::uint64_t count = sum_over_commands(summary, &Tally::unfinished)) {
    warn("unfinished",
         fmt::format("{} no time, not having ended when the program or the trace did.",
                     counted(count, "command has", "commands have")));
  }
  const std::uint64_t refused = sum_over_commands(summary, &Tally::refused);
  if (const std::uint64_t failed = sum_over_commands(summary, &Tally::failed);
      failed + refused != 0) {
    warn("failed",
         fmt::format("The driver refused {}, and {} ended in an error. Check the program's "
                     "error codes.",
                     counted(refused, "call", "calls"), counted(failed, "command", "commands")));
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
