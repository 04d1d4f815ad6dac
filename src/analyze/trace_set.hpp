// Reading many traces as one: one after the other, cut to a filter, on one time axis.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/totals/event_totals.hpp"
#include "analyze/trace_files.hpp"
#include "model/progress.hpp"
#include "model/selection.hpp"

namespace kernlap::analyze {

/// What is known of one trace. Times are on the common axis.
struct RunFacts {
  std::string path;
  std::int64_t axis_start_ns = 0;  ///< when the earliest run started
  std::int64_t start_ns = 0;       ///< when this one did, or the filter begins
  std::optional<std::int64_t> end_ns;
  std::int64_t shift_ns = 0;  ///< what was added to its times
  model::Progress progress;
  bool complete = true;
  std::uint64_t damaged_chunks = 0;
  std::optional<RunTotals> totals;    ///< of a summary-only trace
  std::optional<std::int64_t> to_ns;  ///< where the filter's window ends
  std::int64_t outside_window_ns =
      0;  ///< of the run, what lies before `start_ns` or after `end_ns`
  /// Whether the recording left something out without saying when, as the first release did. It is
  /// set only under a filter, which would otherwise make that impossible to tell.
  std::optional<bool> has_unmarked_gaps;
  std::vector<std::string> copies;  ///< files that were not read, because they hold the same run
};

class RunVisitor {
 public:
  virtual ~RunVisitor() = default;

  /// Whether batches shall also hold hidden work (Site::hidden) and the unrecorded stretches. A
  /// visitor that lists or counts events wants neither, and then never sees them.
  [[nodiscard]] virtual bool accounts_for_all_time() const { return false; }

  /// Only the path, the starts, the window and the shift are known yet.
  virtual void begin_run(const model::Catalog& catalog, const RunFacts& facts) = 0;
  virtual void on_batch(const model::Catalog& catalog, const model::Batch& batch) = 0;
  virtual void end_run(const model::Catalog& catalog, RunFacts& facts) = 0;
};

/// Hosts are aligned by their wall clocks, and a trace and its copy count once. `on_progress` gets
/// the share that is done. Throws Error.
void read_traces(const std::vector<std::string>& files, const model::Selection& filter,
                 RunVisitor& visitor, const std::function<void(double)>& on_progress = {});

/// Reads a trace from a stream that is already open, such as a pipe, and closes it. Throws Error.
void read_open_trace(std::FILE* file, const std::string& path, RunVisitor& visitor);

/// Numbers the devices of many runs from 0. A device in the same place on every host, as the ranks
/// of a job see it, gets one number.
class DeviceNumbers {
 public:
  /// Numbers the catalog's devices in order, so that every reader of a file agrees.
  std::optional<std::uint32_t> of(const model::Catalog& catalog, model::Id device);

 private:
  std::map<std::tuple<std::string, std::string, std::string>, std::uint32_t> numbers_;
};

}  // namespace kernlap::analyze
