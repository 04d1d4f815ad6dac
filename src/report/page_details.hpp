// What a trace's page shows when a kernel, a call site or a finding is opened.
#pragma once

#include <cstddef>

#include "analyze/summary.hpp"
#include "report/document.hpp"
#include "report/json.hpp"

namespace kernlap::report {

/// An entry for each of the summary's first kernels, as far as `most_bytes` go.
Json kernel_details_json(const analyze::TraceSummary& summary, std::size_t most_bytes);

/// The stack of each call site that the document lists, by its index in the summary, likewise.
Json site_stacks_json(const analyze::TraceSummary& summary, const Document& document,
                      std::size_t most_bytes);

/// The findings in their parts, each with the kernel and the stack that it is about.
Json finding_details_json(const analyze::TraceSummary& summary);

}  // namespace kernlap::report
