// Lays out what the host did: its builds, waits and other calls, and where in its code it did so.
#pragma once

#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {

// In each of these, `limit` is the most rows of a table, and 0 is for all.

/// `kernel_labels` name the builds, and are in the order of the summary's kernels.
void add_host_calls(Document& document, const analyze::TraceSummary& summary,
                    const std::vector<std::string>& kernel_labels, std::size_t limit);
void add_call_sites(Document& document, const analyze::TraceSummary& summary,
                    const LayoutOptions& options, std::size_t limit);
void add_host_functions(Document& document, const analyze::TraceSummary& summary,
                        std::size_t limit);
void add_memory(Document& document, const analyze::TraceSummary& summary, std::size_t limit);

/// The moment from which the times of a device's memory count, as --from and --to would name it.
std::int64_t start_on_axis_ns(const analyze::TraceSummary& summary,
                              const analyze::MemoryRow& memory);

}  // namespace kernlap::report
