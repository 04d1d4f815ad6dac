// Shares the totals of each row out among the stacks that its events came from.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// It sees only the events that have a stack. Each stands for the events without one that follow it
/// in its row, so the estimate holds even where the rate of sampling changes during a run.
class CallSiteEstimator {
 public:
  /// The events of further pairs of a row and a stack count as if they had no stack.
  static constexpr std::size_t max_stacks = 50'000;

  /// Returns the totals to which the caller adds the event, or null past the limit. `row` is an
  /// index of RunTotals::by_key, and `earlier_events` is its count without this event.
  EventTotals* sample(std::uint32_t row, std::uint64_t earlier_events, model::Id stack);

  /// Totals for each row and stack, whose counts, times and bytes sum to those of the row.
  [[nodiscard]] std::vector<EventTotals> estimate(const std::vector<EventTotals>& rows) const;

 private:
  struct StackSamples {
    EventTotals totals;
    std::uint64_t skipped = 0;  ///< the events without a stack that it stands for
  };
  struct RowSamples {
    std::vector<std::uint32_t> stacks;  ///< indices of `samples_`
    std::uint32_t latest = 0;
    std::uint64_t accounted = 0;  ///< the row's events up to and with the latest sample
  };

  std::unordered_map<std::uint64_t, std::uint32_t> indices_;  ///< by row and stack
  std::vector<StackSamples> samples_;
  std::vector<RowSamples> rows_;
};

}  // namespace kernlap::analyze
