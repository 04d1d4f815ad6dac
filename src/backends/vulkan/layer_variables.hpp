// Chooses the variables that make Vulkan's loader put the layer into a program.
#pragma once

#include "backends/injector.hpp"

namespace kernlap::vulkan {

/// Throws Error if the installation lacks the layer.
void load_layer(backends::Injector& injector);

}  // namespace kernlap::vulkan
