// The CUDA part of `kernlap doctor`.
#pragma once

#include "backends/diagnosis.hpp"

namespace kernlap::cuda {

void check_installation(backends::Diagnosis& diagnosis);

}  // namespace kernlap::cuda
