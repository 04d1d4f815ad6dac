// The warnings that follow from a summary's counts, and what warnings say about those counts.
#pragma once

#include "analyze/summary.hpp"

namespace kernlap::analyze {

/// Adds the warnings that follow from the counts.
void add_warnings(TraceSummary& summary);
/// Whether a warning tells of launches that may be in no count at all.
bool may_have_missed_launches(const TraceSummary& summary);
/// Whether events were dropped while recording, or are lost in a damaged file.
bool has_lost_events(const TraceSummary& summary);

}  // namespace kernlap::analyze
