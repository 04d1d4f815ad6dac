// The few sentences that a report leads with, which it has even where no rule finds a fault.
#pragma once

#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// Tells how busy the devices were, the main cause if they were much idle, and the longest kernel.
/// `kernel_labels` are in the order of the summary's kernels.
void add_lead(Document& document, const analyze::TraceSummary& summary,
              const std::vector<std::string>& kernel_labels);

}  // namespace kernlap::report
