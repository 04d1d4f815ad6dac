// The fields of the JSON report that hold the figures of analyze/figures.hpp.
#pragma once

#include <optional>

#include "report/json.hpp"

namespace kernlap::report {

/// Adds the lists at the top level: operators, steps, call sites, graphs, memory and ranks.
void add_figures(Json& json, const analyze::TraceSummary& summary);

// These add fields to the object of a kernel, a device, and a zone or an operator.
void add_kernel_figures(Json& json, const analyze::EventTotals& totals);
void add_device_times(Json& json, const std::optional<analyze::DeviceTimes>& times);
void add_throughput(Json& json, const analyze::Throughput& throughput);

}  // namespace kernlap::report
