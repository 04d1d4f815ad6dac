// The parts of the JSON report that tell why the devices were idle, and what to fix.
#pragma once

#include "analyze/summary.hpp"
#include "report/json.hpp"

namespace kernlap::report {

/// A row for every cause, or null for a device that ran nothing.
Json idle_json(const analyze::DeviceRow& device);
Json host_during_idle_json(const analyze::TraceSummary& summary);
Json findings_json(const analyze::TraceSummary& summary);

}  // namespace kernlap::report
