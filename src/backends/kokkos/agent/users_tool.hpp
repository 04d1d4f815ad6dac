// The tool that the user had set for Kokkos, which comes after the agent in the list.
#pragma once

#include "base/library.hpp"

namespace kernlap::kokkos_agent {

/// It is empty if there is none.
const base::Library& users_tool();

/// A job script may have replaced the list that `kernlap run` made. This puts the agent in front of
/// the script's tools. It must be called before Kokkos reads the list.
void rejoin_tools();

}  // namespace kernlap::kokkos_agent
