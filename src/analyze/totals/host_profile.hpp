// Adds up the samples of the host by the place in the user's own code where they were taken.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "analyze/totals/event_totals.hpp"
#include "model/catalog.hpp"

namespace kernlap::analyze {

class HostProfile {
 public:
  void on_batch(const model::Catalog& catalog, const model::Batch& batch);
  /// Adds totals for each place, running and blocked apart. Each has one stack that leads there.
  void append_to(std::vector<EventTotals>& by_stack) const;

 private:
  EventTotals* totals_for(const model::Catalog& catalog, const model::Site& site);

  std::map<std::pair<model::Id, bool>, EventTotals> places_;  ///< by frame, and whether blocked
};

}  // namespace kernlap::analyze
