#include "import/run_receiver.hpp"

#include <algorithm>
#include <utility>

#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

/// Sets where the shown part of a run ends, and how much of the run lies outside the window.
void describe_window(std::int64_t run_start_ns, std::int64_t run_end_ns, model::RunFacts& facts) {
  run_end_ns = std::max(run_end_ns, run_start_ns);
  facts.end_ns = std::min(run_end_ns, facts.to_ns.value_or(run_end_ns));
  const std::int64_t shown_ns = std::max<std::int64_t>(0, *facts.end_ns - facts.start_ns);
  facts.outside_window_ns = run_end_ns - run_start_ns - shown_ns;
}

}  // namespace

RunReceiver::RunReceiver(const Recording& recording, const model::Selection& selection,
                         TimeAxis& axis, model::RunVisitor& visitor,
                         std::function<void(std::uint64_t)> on_bytes_read)
    : selection_(selection),
      axis_(axis),
      visitor_(visitor),
      on_bytes_read_(std::move(on_bytes_read)),
      facts_{.path = recording.path, .copies = recording.copies} {}

bool RunReceiver::is_wanted(const model::Run& run) const {
  return selection_.ranks.empty() || std::ranges::count(selection_.ranks, run.rank) != 0;
}

/// Sets the facts that are known at the start, and returns the window on the common axis. A run
/// whose description was lost is left where it is.
model::Window RunReceiver::place_on_axis(const model::Run& run, bool is_described) {
  facts_.shift_ns = is_described ? axis_.add(run) : 0;
  const std::int64_t run_start_ns = shifted(run.start_ns, facts_.shift_ns);
  facts_.axis_start_ns = std::min(axis_.start_ns(), run_start_ns);
  model::Window window;
  if (selection_.from_ns) {
    window.from_ns = shifted(facts_.axis_start_ns, *selection_.from_ns);
  }
  if (selection_.to_ns) {
    window.to_ns = shifted(facts_.axis_start_ns, *selection_.to_ns);
    facts_.to_ns = window.to_ns;
  }
  facts_.start_ns = std::max(run_start_ns, window.from_ns);
  return window;
}

std::optional<model::Window> RunReceiver::wanted_window(const model::Run& run) {
  if (!is_wanted(run)) {
    return std::nullopt;
  }
  model::Window window = place_on_axis(run, true);
  window.from_ns = shifted(window.from_ns, -facts_.shift_ns);
  if (selection_.to_ns) {
    window.to_ns = shifted(window.to_ns, -facts_.shift_ns);
  }
  return window;
}

/// Returns whether the run is wanted.
bool RunReceiver::begin_run_once(const model::Catalog& catalog) {
  if (!filter_ && is_wanted(catalog.runs[1])) {
    const model::Window window = place_on_axis(catalog.runs[1], catalog.runs.end_id() > 1);
    filter_.emplace(selection_, window, visitor_.accounts_for_all_time());
    visitor_.begin_run(catalog, facts_);
  }
  return filter_.has_value();
}

void RunReceiver::on_bytes_read(std::uint64_t bytes) {
  if (on_bytes_read_) {
    on_bytes_read_(bytes);
  }
}

void RunReceiver::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  if (!begin_run_once(catalog)) {
    return;
  }
  const model::Batch* current = &batch;
  if (facts_.shift_ns != 0) {
    changed_batch_ = batch;
    shift(changed_batch_, facts_.shift_ns);
    current = &changed_batch_;
  }
  visitor_.on_batch(catalog, filter_->apply(catalog, *current));
}

void RunReceiver::on_progress(const model::Catalog& catalog, const model::Progress& progress) {
  if (!begin_run_once(catalog)) {
    return;
  }
  describe_end(catalog, progress);
  facts_.complete = file_facts_.complete;
  facts_.damaged_chunks = file_facts_.damaged_chunks;
  facts_.reading_notices = std::move(file_facts_.notices);
  facts_.totals = std::move(file_facts_.totals);
  if (facts_.totals) {
    if (selection_.cuts_events()) {
      throw Error(facts_.path + ": a trace made with --summary-only has no events to filter");
    }
    shift(*facts_.totals, facts_.shift_ns);
  }
  visitor_.end_run(catalog, facts_);
}

void RunReceiver::describe_end(const model::Catalog& catalog, const model::Progress& progress) {
  const std::int64_t shift_ns = facts_.shift_ns;
  const model::Extent& skipped = file_facts_.skipped;
  // In a cut file, commands may end after the last progress, also those outside the window.
  const std::int64_t end_ns =
      std::max({shifted(progress.now_ns, shift_ns), filter_->last_command_end_ns(),
                shifted(skipped.last_command_end_ns, shift_ns)});
  if (end_ns != model::missing) {
    describe_window(shifted(catalog.runs[1].start_ns, shift_ns), end_ns, facts_);
  }
  facts_.progress = progress;
  if (progress.unrecorded_since_ns) {
    facts_.progress.unrecorded_since_ns = shifted(*progress.unrecorded_since_ns, shift_ns);
  }
  if (selection_.cuts_events()) {
    const bool marks_omissions =
        filter_->saw_omissions() || skipped.marks_omissions || progress.unrecorded_since_ns;
    facts_.has_unmarked_gaps = progress.partial && !marks_omissions;
    facts_.progress.partial = true;
  }
  std::erase_if(facts_.progress.in_flight, [&](const model::InFlight& commands) {
    return selection_.to_ns || !filter_->shows(catalog, commands.site);
  });
}

}  // namespace kernlap::imports
