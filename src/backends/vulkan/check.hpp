// Vulkan's part of `kernlap doctor`.
#pragma once

#include "backends/diagnosis.hpp"

namespace kernlap::vulkan {

void check_installation(backends::Diagnosis& diagnosis);

}  // namespace kernlap::vulkan
