#include "analyze/timeline/timeline.hpp"

#include <span>

namespace kernlap::analyze {

void Timeline::begin_batch(const model::Catalog& catalog, const model::Batch& batch) {
  portion_.device_count = catalog.devices.end_id();
  portion_.thread_count = catalog.threads.end_id();
  portion_.is_imported = catalog.runs[1].command.empty();
  causes_.begin_batch(catalog, batch, portion_);
}

Portion& Timeline::end_batch(const RunTotals& run) {
  for (const EventTotals& totals : std::span(run.by_key).subspan(known_keys_)) {
    portion_.new_keys.push_back(
        {.device = totals.site.device,
         .name = totals.site.name,
         .is_collective = (totals.site.flags & model::Site::collective) != 0,
         .is_hidden = totals.is_hidden()});
  }
  known_keys_ = run.by_key.size();
  return portion_;
}

void Timeline::finish(const model::Catalog& catalog, const model::Progress& progress,
                      RunTotals& run) {
  runner_.finish(progress, run);
  run.causes = causes_.finish(catalog, runner_.accounts(), runner_.limit_ns(), run);
}

}  // namespace kernlap::analyze
