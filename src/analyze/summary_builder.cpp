#include "analyze/summary_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analyze/findings/findings.hpp"
#include "analyze/merging/run_row.hpp"
#include "analyze/merging/zone_figures.hpp"
#include "analyze/totals/stored_totals.hpp"
#include "analyze/warnings.hpp"
#include "base/text/units.hpp"
#include "kernlap/error.hpp"

namespace kernlap::analyze {
namespace {

void count_launches(const EventTotals& kernel, Launches& launches) {
  launches.timed += kernel.duration.count;
  launches.unfinished += kernel.unfinished;
  launches.failed += kernel.failed + kernel.refused;
  launches.suspect += kernel.suspect;
}

void count_hidden(const EventTotals& totals, TraceSummary& summary) {
  if (totals.site.kind == model::Kind::kernel) {
    summary.hidden_launches += totals.count();
  } else if (totals.site.kind == model::Kind::transfer) {
    summary.hidden_transfers += totals.count();
  }
}

/// Whether a recording left something out without saying when.
bool has_unmarked_gaps(const RunTotals& run, const model::RunFacts& facts) {
  const bool marks_its_gaps = run.timeline.first_unrecorded || facts.progress.unrecorded_since_ns ||
                              std::ranges::any_of(run.by_key, &EventTotals::is_hidden);
  return facts.has_unmarked_gaps.value_or(facts.progress.partial && !marks_its_gaps);
}

/// A wait or a build is also a call of an API function, unless the driver did it by itself.
std::optional<EventTotals> as_api_call(const EventTotals& totals) {
  const model::Site& site = totals.site;
  if (site.kind != model::Kind::wait && (site.kind != model::Kind::build || site.call == 0)) {
    return std::nullopt;
  }
  EventTotals call = totals;
  call.site = {.kind = model::Kind::call,
               .backend = site.backend,
               .name = site.call != 0 ? site.call : site.name};
  call.blocking = call.count();
  return call;
}

}  // namespace

SummaryBuilder::SummaryBuilder(Grouping grouping)
    : rows_(grouping == Grouping::site ? Grouping::none : grouping) {
  summary_.grouping = grouping;
}

void SummaryBuilder::begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& facts) {
  accumulator_ =
      std::make_unique<TotalsAccumulator>(summary_.grouping, facts.start_ns, facts.to_ns);
  accumulator_->set_gap_listener(gap_listener_);
  accumulator_->allow_second_thread();
}

void SummaryBuilder::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  accumulator_->on_batch(catalog, batch);
  if (lists_steps_ && catalog.zones.end_id() > 1) {
    steps_.hold(batch);
    count_in_steps(catalog, StepSplitter::window_events);
  }
}

void SummaryBuilder::count_in_steps(const model::Catalog& catalog, std::size_t kept_events) {
  while (steps_.release(catalog, kept_events)) {
    // Releasing a batch adds its commands to their steps, which is all that is wanted here.
  }
}

void SummaryBuilder::end_run(const model::Catalog& catalog, model::RunFacts& facts) {
  if (!facts.totals) {
    accumulator_->on_progress(catalog, facts.progress);
    RunTotals totals = accumulator_->take_totals(catalog, facts.progress.in_flight);
    if (lists_steps_) {
      count_in_steps(catalog, 0);
      totals.steps = std::exchange(steps_, {}).steps();
    }
    add_run(catalog, facts, std::move(totals));
    return;
  }
  if (accumulator_ && summary_.grouping != Grouping::none) {
    throw Error(
        fmt::format("{}: a trace made with --summary-only cannot be regrouped", facts.path));
  }
  add_run(catalog, facts, restore_totals(*facts.totals, facts.path));
}

void SummaryBuilder::add_run(const model::Catalog& catalog, const model::RunFacts& facts,
                             RunTotals run) {
  summary_.runs.push_back(make_run_row(catalog, run.timeline, facts));
  summary_.has_unmarked_gaps = summary_.has_unmarked_gaps || has_unmarked_gaps(run, facts);
  add_counts(run.timeline, facts);
  add_notices(facts);
  devices_.add_run(catalog, run.timeline, facts.progress.clocks);
  causes_.add_run(catalog, run, facts, summary_.runs.back(), devices_);
  zones_.add_run(catalog, run);
  participants_.add_run(summary_.runs.size() - 1, catalog, run, devices_);
  figures_.add_run(catalog, run, devices_);
  add_call_sites(catalog, run);
  add_rows(catalog, std::move(run), facts);
}

void SummaryBuilder::add_call_sites(const model::Catalog& catalog, const RunTotals& run) {
  for (const EventTotals& totals : run.by_stack) {
    call_sites_.add(catalog, totals);
  }
  if (summary_.grouping != Grouping::site) {
    return;
  }
  const auto add_row = [&](const EventTotals& totals) {
    rows_by_site_.add(summary_.runs.size() - 1, catalog, totals,
                      devices_.number_of(catalog, totals.site.device));
  };
  std::unordered_set<model::Site, model::SiteHash> shared_out;
  for (const EventTotals& totals : run.by_stack) {
    add_row(totals);
    model::Site row = totals.site;
    row.stack = 0;
    row.flags &= ~(EventTotals::of_one_stack | EventTotals::estimated);
    shared_out.insert(row);
  }
  for (const EventTotals& totals : run.by_key) {
    if (!totals.is_hidden() && totals.count() != 0 && !shared_out.contains(totals.site)) {
      add_row(totals);
    }
  }
}

/// The findings need whole rows, with their sizes and trends, so this comes after them.
void SummaryBuilder::split_rows_by_site() {
  TraceSummary split{.runs = summary_.runs};
  rows_by_site_.move_into(split);
  for (const auto rows : {&TraceSummary::kernels, &TraceSummary::transfers, &TraceSummary::builds,
                          &TraceSummary::waits}) {
    summary_.*rows = std::move(split.*rows);
  }
}

void SummaryBuilder::add_rows(const model::Catalog& catalog, RunTotals run,
                              const model::RunFacts& facts) {
  const std::optional<Stretch>& first_unrecorded = run.timeline.first_unrecorded;
  const bool window_starts_late = facts.start_ns - facts.shift_ns > catalog.runs[1].start_ns;
  for (EventTotals& totals : run.by_key) {
    if ((totals.site.flags & EventTotals::overflow) != 0) {
      note_overflow(facts.path);
    }
    if (totals.is_hidden()) {
      count_hidden(totals, summary_);
      continue;
    }
    if (totals.site.kind == model::Kind::range || totals.count() + totals.refused == 0) {
      continue;
    }
    if (totals.site.kind == model::Kind::kernel) {
      count_launches(totals, summary_.launches);
    }
    totals.may_miss_first = window_starts_late || (first_unrecorded && first_unrecorded->begin_ns <
                                                                           totals.first_start_ns);
    const std::optional<std::uint32_t> device = devices_.number_of(catalog, totals.site.device);
    if (std::optional<EventTotals> call = as_api_call(totals)) {
      rows_.add(summary_.runs.size() - 1, catalog, std::move(*call), std::nullopt);
    }
    rows_.add(summary_.runs.size() - 1, catalog, std::move(totals), device, run.steps);
  }
}

void SummaryBuilder::add_counts(const TimelineTotals& timeline, const model::RunFacts& facts) {
  const model::Progress& progress = facts.progress;
  summary_.complete = summary_.complete && facts.complete;
  summary_.partial = summary_.partial || progress.partial;
  summary_.busy_is_exact = summary_.busy_is_exact && timeline.is_exact;
  summary_.launches.dropped += progress.dropped_kernels;
  summary_.dropped_others += progress.dropped_others;
  add_to(summary_.round_trip_ns, timeline.round_trip_ns);
  add_to(summary_.host_late_ns, timeline.host_late_ns);
  if (progress.cost_ns >= 0) {
    summary_.cost_ns = summary_.cost_ns.value_or(0);
    add_to(*summary_.cost_ns, *progress.cost_ns);
  }
}

void SummaryBuilder::add_notices(const model::RunFacts& facts) {
  for (const model::Notice& notice : facts.progress.notices) {
    model::add_notice(summary_.warnings, notice);
  }
  for (const model::Notice& notice : facts.reading_notices) {
    model::add_notice(summary_.warnings, notice);
  }
  for (const std::string& copy : facts.copies) {
    model::add_notice(summary_.warnings,
                      {"duplicate_trace", model::describe_copy(copy, facts.path)});
  }
  if (facts.damaged_chunks != 0) {
    model::add_notice(
        summary_.warnings,
        {"damaged",
         fmt::format("{}: {} damaged or missing, and left out. Counts are too low.", facts.path,
                     base::counted(facts.damaged_chunks, "chunk is", "chunks are"))});
  } else if (!facts.complete) {
    model::add_notice(
        summary_.warnings,
        {"incomplete", fmt::format("{} is incomplete: it is still being written, was cut short, or "
                                   "kernlap was killed. This is what it holds so far.",
                                   facts.path)});
  }
}

void SummaryBuilder::note_overflow(const std::string& path) {
  const std::string message =
      summary_.grouping != Grouping::none
          ? fmt::format(
                "--by gives at most {} rows for a trace. Further groups share one row for "
                "each name, so the totals stay right. Choose kernels with --include.",
                base::format_count(TotalsAccumulator::max_size_rows))
          : fmt::format(
                "{} had more rows than --summary-only stores. The shortest share the row "
                "\"(other names)\", so the totals stay right; the shortest zones have no time.",
                path);
  model::add_notice(summary_.warnings, {"rows_merged", message});
}

void SummaryBuilder::turn_sums_into_means() {
  const auto runs = std::max<std::int64_t>(1, std::ssize(summary_.runs));
  for (const auto part : {&WallSplit::kernels_ns, &WallSplit::transfers_ns, &WallSplit::builds_ns,
                          &WallSplit::idle_ns, &WallSplit::unrecorded_ns}) {
    for (const RunRow& run : summary_.runs) {
      summary_.split.*part += run.split.*part / runs;
    }
  }
  summary_.round_trip_ns /= runs;
  summary_.host_late_ns /= runs;
  if (summary_.cost_ns) {
    *summary_.cost_ns /= runs;
  }
}

TraceSummary SummaryBuilder::finish() {
  rows_.move_into(summary_);
  summary_.zones = zones_.take_rows(summary_.hidden_launches != 0);
  summary_.operators = sum_operators(summary_.zones);
  summary_.steps = find_steps(summary_);
  call_sites_.move_into(summary_);
  participants_.move_into(summary_);
  figures_.move_into(summary_);
  summary_.devices = devices_.take_rows();
  turn_sums_into_means();
  add_warnings(summary_);
  causes_.move_into(summary_);
  summary_.findings = find_faults(summary_);
  if (summary_.grouping == Grouping::site) {
    split_rows_by_site();
  }
  return std::move(summary_);
}

TraceSummary summarize(const model::Catalog& catalog, RunTotals totals,
                       const model::Progress& progress, Grouping grouping,
                       const std::string& path) {
  const std::int64_t start_ns = catalog.runs[1].start_ns;
  const model::RunFacts facts{.path = path,
                              .axis_start_ns = start_ns,
                              .start_ns = start_ns,
                              .end_ns = std::max(progress.now_ns, start_ns),
                              .progress = progress};
  SummaryBuilder builder(grouping);
  builder.add_run(catalog, facts, std::move(totals));
  return builder.finish();
}

}  // namespace kernlap::analyze
