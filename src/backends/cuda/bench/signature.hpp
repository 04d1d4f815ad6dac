// Finds out what a CUDA kernel takes. Neither NVRTC nor the driver tells, so the names are read
// from the source, and the types from a mangled name, in which macros and typedefs are resolved.
#pragma once

#include <string>
#include <vector>

#include "backends/source_language.hpp"

namespace kernlap::cuda {

struct DeclaredKernel {
  std::string name;
  std::vector<std::string> parameter_names;
};

/// Each __global__ function that the text itself declares, whatever the preprocessor makes of it.
std::vector<DeclaredKernel> declared_kernels(const std::string& source);

/// `function_type` holds the demangled type of a pointer to the kernel, as in
/// "void (*)(float const*, int)". The parameters are named arg0, arg1 and so on.
std::vector<backends::KernelParameter> parameters_in(const std::string& function_type);

}  // namespace kernlap::cuda
