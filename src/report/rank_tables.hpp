// Lays out how several ranks or devices compare: their time, kernels and communication.
#pragma once

#include "analyze/summary.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {

/// "rank 3", or else the name of its file, cut to fit a column.
std::string short_label_of(const analyze::RunRow& run);

/// Which of several runs used a device: "rank 3", or "mean of 4 traces". Else it is empty.
std::string users_of(const analyze::TraceSummary& summary, const analyze::DeviceRow& device);

/// For several runs, says which figures are sums and which are means.
void add_note_on_sums(Document& document, const analyze::TraceSummary& summary);

// In each of these, `limit` is the most rows of a table, and 0 is for all.

/// For several runs, how the wall time of each is split.
void add_runs(Document& document, const analyze::TraceSummary& summary, std::size_t limit);
/// One line for each kernel, however many devices, queues or builds give it a row.
void add_imbalances(Document& document, const analyze::TraceSummary& summary,
                    const LayoutOptions& options, std::size_t limit);
void add_communication(Document& document, const analyze::TraceSummary& summary, std::size_t limit);

}  // namespace kernlap::report
