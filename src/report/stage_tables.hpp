// The three tables of stage times, for the library's profiles and for any trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

struct StageTimes {
  std::optional<std::int64_t> last_ns;
  std::optional<std::int64_t> cumulative_ns;
  std::optional<double> average_ns;
  bool is_in_another = false;  ///< it has no times of its own, and the total is whole without them
};

struct StageRow {
  std::string kernel;
  std::string device;
  std::uint64_t count = 0;
  std::vector<StageTimes> stages;
};

/// Last, cumulative and average times in milliseconds. A total is missing where a part of it is.
Document stage_tables(const std::vector<std::string>& stage_names,
                      const std::vector<StageRow>& rows);
Document stage_tables(const analyze::TraceSummary& summary);

}  // namespace kernlap::report
