// How the readers of files hand over several runs, one after the other, on one time axis. The
// summary and each export implement RunVisitor, and imports::read_traces calls it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "model/progress.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::model {

/// What is known of one trace beside its events. Times are on the common axis.
struct RunFacts {
  std::string path;
  std::int64_t axis_start_ns = 0;  ///< when the earliest run started
  std::int64_t start_ns = 0;       ///< when this one did, or the window begins
  std::optional<std::int64_t> end_ns;
  std::int64_t shift_ns = 0;  ///< what was added to its times
  Progress progress;
  bool complete = true;
  std::uint64_t damaged_chunks = 0;
  std::optional<StoredTotals> totals;  ///< of a summary-only trace
  std::optional<std::int64_t> to_ns;   ///< where the selection's window ends
  /// How much of the run lies before `start_ns` or after `end_ns`.
  std::int64_t outside_window_ns = 0;
  /// Whether the recording left something out without saying when, as the first release did. It is
  /// set only under a selection, which would otherwise make that impossible to tell.
  std::optional<bool> has_unmarked_gaps;
  std::vector<std::string> copies;  ///< files that were not read, because they hold the same run
  /// Warnings about what the file holds and its reader had to leave out.
  std::vector<Notice> reading_notices;
};

class RunVisitor {
 public:
  virtual ~RunVisitor() = default;

  /// Whether batches shall also hold hidden work (Site::hidden) and the unrecorded stretches. A
  /// visitor that lists or counts events wants neither, and then never sees them.
  [[nodiscard]] virtual bool accounts_for_all_time() const { return false; }

  /// Only the path, the starts, the window and the shift are known yet.
  virtual void begin_run(const Catalog& catalog, const RunFacts& facts) = 0;
  virtual void on_batch(const Catalog& catalog, const Batch& batch) = 0;
  virtual void end_run(const Catalog& catalog, RunFacts& facts) = 0;
};

/// The warning about one of RunFacts::copies.
inline std::string describe_copy(const std::string& copy, const std::string& original) {
  return copy + " holds the same run as " + original + ", and was left out.";
}

}  // namespace kernlap::model
