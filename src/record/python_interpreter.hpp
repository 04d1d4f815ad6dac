// Finds the Python interpreter of this process, if it has one of a known version.
#pragma once

#include <cstdint>

#include "base/stacks/python_code.hpp"

namespace kernlap::record {

/// Neither of its functions needs the GIL.
struct PythonInterpreter {
  const base::PythonLayout* layout = nullptr;
  std::uint64_t code_type = 0;
  int (*is_initialized)() = nullptr;
  void* (*state_of_this_thread)() = nullptr;
};

/// Looks in a library that is loaded, or with null among the global symbols.
void look_for_python(const char* library);

/// Null until one has been found.
const PythonInterpreter* python_interpreter();

}  // namespace kernlap::record
