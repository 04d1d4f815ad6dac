// The list of passes over the time-ordered stream. pass.hpp says how to write one.
#pragma once

#include <tuple>

#include "analyze/timeline/passes/device_times.hpp"
#include "analyze/timeline/passes/device_use.hpp"
#include "analyze/timeline/passes/gaps.hpp"
#include "analyze/timeline/passes/wall_split.hpp"
#include "analyze/timeline/passes/zone_idle_time.hpp"

namespace kernlap::analyze {

/// A pass stands after those whose notes it reads (see PassEvent).
using Passes = std::tuple<WallSplitPass,    // kernels, transfers, builds and the rest
                          DeviceUsePass,    // when each device was busy
                          DeviceTimesPass,  // how long it computed and communicated
                          GapPass,          // why devices stood idle before a command
                          ZoneIdleTimePass  // which zones the host was in meanwhile
                          >;

}  // namespace kernlap::analyze
