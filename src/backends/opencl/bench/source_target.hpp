// Builds and runs the kernels of an OpenCL source file, for `kernlap bench`.
#pragma once

#include "backends/source_language.hpp"

namespace kernlap::opencl {

extern const backends::SourceLanguage source_language;

}  // namespace kernlap::opencl
