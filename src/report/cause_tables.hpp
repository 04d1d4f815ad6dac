// Lays out why the devices were idle, what the host did meanwhile, and what to fix.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// Adds the ledger of each device, and at most `top` of the host's functions; 0 is for all.
void add_idle_time(Document& document, const analyze::TraceSummary& summary, std::size_t top);
void add_findings(Document& document, const analyze::TraceSummary& summary);

/// "host late".
std::string name_of(analyze::IdleCause cause);
/// The causes of a device's idle time, the longest first. Those under 0.5% of the run are left out.
std::vector<TimePart> ledger_parts(const analyze::IdleLedger& ledger, std::int64_t wall_ns);
/// The sentence that ends a finding: "Gain: about 285ms."
std::string describe_gain(const analyze::Finding& finding);

}  // namespace kernlap::report
