// Makes a run of the model out of a GatheredTrace. One sweep through time joins each piece of work
// with its host call, and each call with the ranges and Python frames around it.
#pragma once

#include <string>

#include "import/foreign/gathered_trace.hpp"
#include "import/format.hpp"

namespace kernlap::imports {

/// Uses up the trace's events. `path` is for the warnings.
void deliver(GatheredTrace& trace, const std::string& path, Receiver& receiver);

}  // namespace kernlap::imports
