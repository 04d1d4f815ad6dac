// The tool that the user had set for Kokkos, which comes after the agent in the list.
#pragma once

#include "base/library.hpp"

namespace kernlap::kokkos_agent {

/// It is empty if there is none.
const base::Library& users_tool();

}  // namespace kernlap::kokkos_agent
