// Gives the verdict on one figure, from its value in each run of both sides.
#pragma once

#include <vector>

#include "compare/comparison.hpp"

namespace kernlap::compare {

/// What is known of one figure.
struct Evidence {
  std::vector<Estimate> base;  ///< by run
  std::vector<Estimate> changed;
  bool is_paired = false;  ///< each run of one side was made next to that of the other
  double drift = 0;        ///< as Timing::drift
  // These are shares of the figure, which no number of runs averages out.
  double clock_slack = 0;  ///< what the steps of the clock may explain
  double edge_slack = 0;   ///< what a step that is cut by the edge of a window may explain
};

struct Standard {
  double threshold = 0;
  double risk = 0;         ///< that this figure's interval misses the truth
  double strict_risk = 0;  ///< this figure's share of the risk of any false alarm
};

/// The figure of one side, over its runs. None if it has no runs.
std::optional<double> typical_ns(const std::vector<Estimate>& runs);

/// Fills in all of a measure but its metric and its statistic.
Measure judge(Evidence evidence, const Standard& standard);

}  // namespace kernlap::compare
