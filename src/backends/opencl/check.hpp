// The OpenCL part of `kernlap doctor`.
#pragma once

#include "backends/diagnosis.hpp"

namespace kernlap::opencl {

void check_installation(backends::Diagnosis& diagnosis);

}  // namespace kernlap::opencl
