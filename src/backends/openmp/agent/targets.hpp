// Records target regions and data moves.
#pragma once

#include "backends/openmp/agent/ompt.hpp"

namespace kernlap::openmp_agent {

/// False if the runtime will not report target regions.
bool follow_targets(ompt::SetCallback set_callback);

}  // namespace kernlap::openmp_agent
