// Names things by the place in the program that asked for them, as OMPT gives them no name.
#pragma once

#include "record/records.hpp"

namespace kernlap::openmp_agent {

/// A name that the collector completes, as in "target main:12". `what` must be a constant. Only
/// the first call for a place asks the system.
record::Id name_at(const char* what, const void* instruction);

}  // namespace kernlap::openmp_agent
