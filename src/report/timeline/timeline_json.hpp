// Writes a timeline as the data that web/timeline/data.js reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/timeline/picture.hpp"
#include "report/timeline/search.hpp"

namespace kernlap::report::timeline {

/// `exhibits` has an entry for each finding of the summary.
std::string timeline_json(const Picture& picture, const analyze::TraceSummary& summary,
                          const std::vector<std::optional<View>>& exhibits);

}  // namespace kernlap::report::timeline
