// Moving the data takes longer than computing with it.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_transfers_dominate(Review& review) {
  const TraceSummary& summary = review.summary();
  if (!review.sees_all_commands() || summary.kernels.empty() || review.has("tiny_transfers")) {
    return;
  }
  const WallSplit& split = summary.split;
  if (split.transfers_ns <= split.kernels_ns) {
    return;
  }
  std::string evidence =
      fmt::format("Transfers took {} and kernels {}.", base::format_time(split.transfers_ns),
                  base::format_time(split.kernels_ns));
  constexpr std::string_view advice =
      "Keep data on the device between kernels, and move only what changed.";
  // The replay leaves out the transfers that recur, so it says nothing of those made only once.
  const Trial& repeats = review.trial(Change::no_repeated_copies);
  if (repeats.time_ns < split.transfers_ns / 2) {
    review.add("transfers_dominate", real(split.transfers_ns), std::move(evidence), advice);
    return;
  }
  evidence += fmt::format(" {} of them repeat an earlier one of their size, above all {}{}.",
                          base::format_count(repeats.count), quoted_name(repeats.name),
                          in_place(repeats.place));
  review.add("transfers_dominate", real(std::max(split.transfers_ns, repeats.gain_ns.value_or(0))),
             std::move(evidence), advice, repeats);
}

}  // namespace kernlap::analyze
