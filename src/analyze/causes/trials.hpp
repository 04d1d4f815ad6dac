// Tries each Change on the excerpt of a run: finds the events that it takes away, and replays the
// rest.
#pragma once

#include <cstdint>

#include "analyze/causes/causes.hpp"
#include "analyze/causes/culprits.hpp"
#include "analyze/causes/excerpt.hpp"

namespace kernlap::analyze {

/// What tells whether an excerpt can stand for its run.
struct WholeRun {
  Stretch active;            ///< from the start of the first command to the end of the last
  std::int64_t busy_ns = 0;  ///< how much of that some device was busy
  std::int64_t host_late_ns = 0;
  bool is_unbroken = true;  ///< no unrecorded time lies between its commands
};

/// Fills in `causes.trials`. The culprits must be there already.
void run_trials(const model::Catalog& catalog, const Excerpt& excerpt, const HostCode& host_code,
                const WholeRun& whole, Causes& causes);

}  // namespace kernlap::analyze
