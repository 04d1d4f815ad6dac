// Lays out why the devices were idle, what the host did meanwhile, and what to fix.
#pragma once

#include <cstddef>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// Adds the ledger of each device, and at most `top` of the host's functions; 0 is for all.
void add_idle_time(Document& document, const analyze::TraceSummary& summary, std::size_t top);
void add_findings(Document& document, const analyze::TraceSummary& summary);

}  // namespace kernlap::report
