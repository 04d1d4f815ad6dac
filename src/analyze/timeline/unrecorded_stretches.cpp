#include "analyze/timeline/unrecorded_stretches.hpp"

#include <algorithm>

namespace kernlap::analyze {

void UnrecordedStretches::add(Stretch stretch) {
  entries_.push_back({stretch, before(stretch.begin_ns)});
}

std::int64_t UnrecordedStretches::before(std::int64_t time_ns) const {
  const auto later = std::ranges::partition_point(
      entries_, [&](const Entry& entry) { return entry.stretch.begin_ns < time_ns; });
  if (later == entries_.begin()) {
    return 0;
  }
  const Entry& entry = *std::prev(later);
  return entry.earlier_ns + (std::min(time_ns, entry.stretch.end_ns) - entry.stretch.begin_ns);
}

std::optional<std::int64_t> open_stretch_begin(const model::Progress& progress,
                                               const std::optional<Stretch>& last_closed) {
  const std::optional<std::int64_t>& since_ns = progress.unrecorded_since_ns;
  if (!since_ns || !last_closed || *since_ns >= last_closed->end_ns) {
    return since_ns;
  }
  // While a recording goes on, a batch may close the stretch before the next Progress says so.
  return progress.ended ? std::optional(last_closed->end_ns) : std::nullopt;
}

}  // namespace kernlap::analyze
