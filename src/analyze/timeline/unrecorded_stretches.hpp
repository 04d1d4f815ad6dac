#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/totals/event_totals.hpp"
#include "model/progress.hpp"

namespace kernlap::analyze {

/// The stretches of a run that were not recorded. Taking them out of the time axis leaves
/// "recorded time", in which a pause has no length and so can never look like an idle device.
class UnrecordedStretches {
 public:
  /// Stretches come in the order of time, and do not overlap.
  void add(Stretch stretch);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// How much unrecorded time lies before a moment.
  [[nodiscard]] std::int64_t before(std::int64_t time_ns) const;

 private:
  struct Entry {
    Stretch stretch;
    std::int64_t earlier_ns = 0;  ///< the length of all stretches before this one
  };

  std::vector<Entry> entries_;
};

/// Where the unrecorded stretch begins that has no end yet, if there is one. `last_closed` is the
/// latest that has an end.
std::optional<std::int64_t> open_stretch_begin(const model::Progress& progress,
                                               const std::optional<Stretch>& last_closed);

}  // namespace kernlap::analyze
