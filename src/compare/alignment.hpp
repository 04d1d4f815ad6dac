// Gives the same thing the same name in every run, and finds what makes runs' totals comparable.
#pragma once

#include <string>
#include <vector>

#include "compare/comparison.hpp"

namespace kernlap::compare {

/// All runs of both sides, those of the base first.
using AllRuns = std::vector<RunTimings*>;

/// Numbers each device as the first run does: a device of the same model, or else the next one.
void align_devices(const AllRuns& runs);

/// Gives a row to each of the kernels that share a name. Where the runs have none of them in
/// common, they stay together, with a warning.
void separate_variants(const AllRuns& runs, std::vector<std::string>& warnings);

/// Whether the sides ran different kernels, and operators account for most of their time.
bool calls_for_operators(const Runs& base, const Runs& changed);

/// Puts operators in the place of kernels. Device time goes to the innermost operator that both
/// sides have, so a vendor's own operator counts towards its caller. Throws Error.
void group_by_operator(Runs& base, Runs& changed);

Basis basis_of(const AllRuns& runs);

}  // namespace kernlap::compare
