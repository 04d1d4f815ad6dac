// The formats of other profilers. docs/importing.md says what is read from each.
#pragma once

#include "import/format.hpp"

namespace kernlap::imports {

/// The exports of Nsight Systems, and the databases of rocprofv3.
Format database_format();
Format xplane_format();
Format rocprof_json_format();
/// The JSON traces of PyTorch and of XLA.
Format chrome_json_format();
Format rocprof_csv_format();
/// Nsight Systems' own format is closed, so reading it only tells how to export it.
Format nsight_report_format();

}  // namespace kernlap::imports
