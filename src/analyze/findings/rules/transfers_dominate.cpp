// Moving the data takes longer than computing with it.
#include <fmt/core.h>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_transfers_dominate(Review& review) {
  const TraceSummary& summary = review.summary();
  if (!review.sees_all_commands() || summary.kernels.empty() || review.has("tiny_transfers")) {
    return;
  }
  const WallSplit& split = summary.split;
  if (split.transfers_ns > split.kernels_ns) {
    review.add(
        "transfers_dominate", real(split.transfers_ns),
        fmt::format("Transfers took {} and kernels {}.", base::format_time(split.transfers_ns),
                    base::format_time(split.kernels_ns)),
        "Keep data on the device between kernels, and move only what changed.");
  }
}

}  // namespace kernlap::analyze
