// What a pass over the time-ordered stream is given, and what it may implement.
//
// A pass is a class in passes/ that derives from Pass and has a line in passes.hpp. PassRunner
// calls its hooks, and calls the passes in the order of that list. The hooks are not virtual: they
// run for every launch, also while a program is being recorded, so they are all compiled into one
// loop. A pass must be copyable, and its memory must not grow with the length of the run.
#pragma once

#include <cstdint>
#include <span>

#include "analyze/timeline/timeline_event.hpp"
#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// What the passes know and find out about one entry of RunTotals::by_key. They may run beside the
/// thread that adds to that entry, so they see it only when they finish.
struct KeyTimes {
  model::Id device = 0;
  model::Id name = 0;
  bool is_collective = false;
  bool is_hidden = false;
  // These are as in EventTotals.
  std::int64_t first_start_ns = model::time_limit_ns;
  std::int64_t first_lead_ns = 0;
  std::int64_t lead_ns = 0;
  std::int64_t host_late_ns = 0;
};

/// One event on its way through the passes. Its times are in recorded time (see RecordedTime).
struct PassEvent : TimelineEvent {
  std::span<KeyTimes> keys;
  KeyTimes& key;                 ///< the event's own
  bool is_first_of_key = false;  ///< no command of its key started earlier
  /// The stream could not put it in order: an event with a later start has gone before it.
  bool is_late = false;
  /// Some time since the previous work was not recorded. The device may then still have been busy
  /// with what was enqueued in that time.
  bool follows_unrecorded_time = false;
  // The unrecorded time that was taken out of its start and of its end.
  std::int64_t cut_before_start_ns = 0;
  std::int64_t cut_before_end_ns = 0;

  // A pass leaves these notes for the passes after it.
  std::int64_t dry_ns = 0;       ///< from WallSplitPass: when all earlier work had ended
  bool follows_command = false;  ///< from WallSplitPass: the program's start-up is over
  Stretch host_late{};           ///< from GapPass: where the host kept this command waiting
};

/// The hooks of a pass. A pass declares those that it needs, which hides these empty ones. Its
/// constructor takes the time at which the run begins.
struct Pass {
  /// Called for each kernel, transfer and build, in the order of their starts.
  static void on_work(PassEvent& /*work*/) {}
  /// Called, in that same order, for the ends of zones and waits that are long enough to matter.
  static void on_host_mark(PassEvent& /*mark*/) {}
  /// Called when time that the passes have already seen turns out not to have been recorded.
  static void on_late_unrecorded(Stretch /*stretch*/) {}
  /// Called once, after the last event. The pass writes its figures into the totals.
  static void finish(std::span<KeyTimes> /*keys*/, RunTotals& /*run*/) {}
};

}  // namespace kernlap::analyze
