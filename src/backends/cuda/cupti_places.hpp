// Where a process has CUPTI, or would get it from.
//
// The first libcupti.so.N that a process loads also serves every later library that asks for that
// name. If kernlap loaded an older one than PyTorch brings, a later `import torch` would fail. So
// the program's own places come before any toolkit's.
#pragma once

#include <string>
#include <vector>

namespace kernlap::cuda_agent {

/// The paths of the loaded libraries whose file name begins with `prefix`.
std::vector<std::string> loaded_libraries_named(const std::string& prefix);

/// The name under which a loaded library serves those that need it; empty if it has none.
std::string soname_of(const std::string& path);

/// The folders that may hold CUPTI, the best first. They need not exist.
std::vector<std::string> cupti_folders();

}  // namespace kernlap::cuda_agent
