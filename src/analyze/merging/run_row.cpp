#include "analyze/merging/run_row.hpp"

#include <algorithm>

#include "analyze/timeline/recorded_time.hpp"

namespace kernlap::analyze {
namespace {

/// The latest moment that anything in the trace tells of.
std::int64_t end_of_run_ns(const TimelineTotals& timeline, const model::RunFacts& facts) {
  const std::optional<Stretch>& last = timeline.last_unrecorded;
  return std::max({facts.start_ns, facts.end_ns.value_or(model::missing), timeline.last_ns,
                   last ? last->end_ns : model::missing});
}

/// Leaves out an unrecorded stretch at either end of `extent`.
Stretch without_unrecorded_ends(Stretch extent, const TimelineTotals& timeline) {
  // The edges of a stretch are converted from ticks, so they can miss those of the run by a little.
  constexpr std::int64_t slack_ns = 10'000;
  const std::optional<Stretch>& first = timeline.first_unrecorded;
  const std::optional<Stretch>& last = timeline.last_unrecorded;
  if (first && first->begin_ns <= extent.begin_ns + slack_ns) {
    extent.begin_ns = first->end_ns;
  }
  if (last && last->end_ns >= extent.end_ns - slack_ns) {
    extent.end_ns = last->begin_ns;
  }
  return extent;
}

}  // namespace

RunRow make_run_row(const model::Catalog& catalog, const TimelineTotals& timeline,
                    const model::RunFacts& facts) {
  RunRow row{.path = facts.path,
             .run = catalog.runs[1],
             .exit_status = facts.progress.exit_status,
             .complete = facts.complete,
             .start_ns = facts.start_ns,
             .axis_start_ns = facts.axis_start_ns};
  for (model::Id id = 1; id < catalog.processes.end_id(); ++id) {
    row.processes.push_back(catalog.processes[id]);
  }

  // The recording may have stopped before the run did, with a stretch that never ended.
  const std::int64_t end_ns = end_of_run_ns(timeline, facts);
  const std::int64_t stop_ns =
      std::clamp(open_stretch_begin(facts.progress, timeline.last_unrecorded).value_or(end_ns),
                 facts.start_ns, end_ns);
  const std::int64_t recorded_ns =
      std::max<std::int64_t>(0, stop_ns - facts.start_ns - timeline.unrecorded_ns);
  row.split = {.kernels_ns = timeline.kernels_ns,
               .transfers_ns = timeline.commands_ns - timeline.kernels_ns,
               .builds_ns = timeline.commands_and_builds_ns - timeline.commands_ns,
               .idle_ns = std::max<std::int64_t>(0, recorded_ns - timeline.commands_and_builds_ns),
               .unrecorded_ns = timeline.unrecorded_ns};
  add_to(row.split.unrecorded_ns, end_ns - stop_ns);
  add_to(row.split.unrecorded_ns, facts.outside_window_ns);

  const Stretch shown = without_unrecorded_ends({facts.start_ns, stop_ns}, timeline);
  row.shown = {shown.begin_ns - facts.axis_start_ns,
               std::max(shown.begin_ns, shown.end_ns) - facts.axis_start_ns};
  return row;
}

}  // namespace kernlap::analyze
