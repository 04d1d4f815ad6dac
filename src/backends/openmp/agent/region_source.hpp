// Finds the source line of a target construct. OMPT gives only the address of the runtime's caller,
// and Clang marks that call with the line of the statement before. The true line is in an argument
// of the call, so the agent steps between the program and those functions.
#pragma once

namespace kernlap::openmp_agent {

struct RegionSource {
  /// As in ";file;function;line;column;;". Without debug information, the function is "unknown".
  const char* text = nullptr;
  const void* return_address = nullptr;
};

/// Of the target construct that this thread is in; empty outside one, or where it is not known.
const RegionSource& region_source();

/// Covers the code that the process has loaded so far.
void follow_region_sources();

}  // namespace kernlap::openmp_agent
