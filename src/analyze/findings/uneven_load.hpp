// The test that the rules on ranks and on devices share: does one of them hold up the others?
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyze/findings/review.hpp"

namespace kernlap::analyze {

struct WorkerLoad {
  double busy_ns = 0;
  std::string name;
};

/// Adds a finding with this code if the busiest worker has far more to do than the mean.
void check_uneven_load(Review& review, std::string_view code, const std::vector<WorkerLoad>& loads);

}  // namespace kernlap::analyze
