// Lays out how several ranks or devices compare: their kernels and their communication.
#pragma once

#include "analyze/summary.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {

// In each of these, `limit` is the most rows of a table, and 0 is for all.

/// One line for each kernel, however many devices, queues or builds give it a row.
void add_imbalances(Document& document, const analyze::TraceSummary& summary,
                    const LayoutOptions& options, std::size_t limit);
void add_communication(Document& document, const analyze::TraceSummary& summary, std::size_t limit);

}  // namespace kernlap::report
