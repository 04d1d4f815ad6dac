// Lays out a summary's ranges: the user's zones, a framework's operators, and the steps.
#pragma once

#include "analyze/summary.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {

// In each of these, `limit` is the most rows of a table, and 0 is for all.

/// The tree of zones without the operators, and with all steps as one zone.
void add_zones(Document& document, const analyze::TraceSummary& summary,
               const LayoutOptions& options, std::size_t limit);
/// For several runs: that tree's time on the host and on the device, with a column for each run.
void add_zones_by_run(Document& document, const analyze::TraceSummary& summary,
                      const LayoutOptions& options, std::size_t limit);
void add_operators(Document& document, const analyze::TraceSummary& summary,
                   const LayoutOptions& options, std::size_t limit);
/// A line on all steps, after a table of the single steps if the summary has those.
void add_steps(Document& document, const analyze::TraceSummary& summary, std::size_t limit);

}  // namespace kernlap::report
