#include "import/time_axis.hpp"

#include <algorithm>
#include <vector>

namespace kernlap::imports {

std::int64_t TimeAxis::add(const model::Run& run) {
  // The first run of a host sets its boot time for all, because the wall clock may be adjusted.
  const std::int64_t boot_unix_ns =
      boot_unix_ns_.try_emplace(run.boot_id + run.host, shifted(run.start_unix_ns, -run.start_ns))
          .first->second;
  first_boot_unix_ns_ = first_boot_unix_ns_.value_or(boot_unix_ns);
  const std::int64_t shift_ns = shifted(boot_unix_ns, -*first_boot_unix_ns_);
  start_ns_ = std::min(start_ns_, shifted(run.start_ns, shift_ns));
  return shift_ns;
}

std::int64_t shifted(std::int64_t time_ns, std::int64_t shift_ns) {
  if (time_ns == model::missing) {
    return time_ns;
  }
  return std::clamp(time_ns + shift_ns, -model::time_limit_ns, model::time_limit_ns);
}

void shift(model::Batch& batch, std::int64_t shift_ns) {
  for (model::Command& command : batch.commands) {
    for (std::int64_t* time_ns : {&command.call_begin_ns, &command.call_end_ns, &command.queued_ns,
                                  &command.submit_ns, &command.start_ns, &command.end_ns}) {
      *time_ns = shifted(*time_ns, shift_ns);
    }
  }
  for (model::Span& span : batch.spans) {
    span.begin_ns = shifted(span.begin_ns, shift_ns);
    span.end_ns = shifted(span.end_ns, shift_ns);
  }
}

void shift(model::StoredTotals& totals, std::int64_t shift_ns) {
  model::StoredTimeline& timeline = totals.timeline;
  std::vector<std::int64_t*> times{&timeline.first_ns, &timeline.last_ns};
  for (auto* stretch : {&timeline.first_unrecorded, &timeline.last_unrecorded}) {
    if (stretch->has_value()) {
      times.insert(times.end(), {&(*stretch)->begin_ns, &(*stretch)->end_ns});
    }
  }
  for (model::StoredRow& row : totals.rows) {
    times.insert(times.end(), {&row.first_start_ns, &row.last_value_ns});
  }
  for (std::int64_t* time_ns : times) {
    *time_ns = shifted(*time_ns, shift_ns);
  }
}

}  // namespace kernlap::imports
