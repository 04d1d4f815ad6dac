// Tells in words which part of a run a report shows.
#pragma once

#include <string>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// Sentences that say which part of the run a summary shows, and what a filter hides. Empty where
/// it shows everything.
std::string describe_shown_part(const analyze::TraceSummary& summary);

/// Adds them as a paragraph, if there are any.
void add_shown_part(Document& document, const analyze::TraceSummary& summary);

}  // namespace kernlap::report
