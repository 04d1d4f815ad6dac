// The names that the parts of the OpenMP back end share.
#pragma once

namespace kernlap::openmp {

inline constexpr const char* backend_name = "openmp";
inline constexpr const char* tools_variable = "OMP_TOOL_LIBRARIES";

// Code with a target region imports one of these two, according to its compiler.
inline constexpr const char* llvm_offload_function = "__tgt_register_lib";
inline constexpr const char* gcc_offload_function = "GOMP_target_ext";

}  // namespace kernlap::openmp
