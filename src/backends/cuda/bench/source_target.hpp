// Builds the kernels of a .cu file with NVRTC and runs them through the driver, for `kernlap
// bench`.
#pragma once

#include "backends/source_language.hpp"

namespace kernlap::cuda {

/// `device` is that of this index. Its context must stay current while the target lives.
std::unique_ptr<backends::SourceTarget> open_source_target(std::unique_ptr<backends::Device> device,
                                                           int device_index);
std::unique_ptr<backends::SourceTarget> open_compiler();

}  // namespace kernlap::cuda
