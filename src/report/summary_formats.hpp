// The summary for programs. docs/json.md lists the fields.
#pragma once

#include <string>

#include "analyze/summary.hpp"

namespace kernlap::report {

std::string summary_json(const analyze::TraceSummary& summary);
std::string summary_csv(const analyze::TraceSummary& summary);

}  // namespace kernlap::report
