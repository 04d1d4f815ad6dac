#include "analyze/totals/host_profile.hpp"

#include <algorithm>

#include "analyze/places.hpp"

namespace kernlap::analyze {

EventTotals* HostProfile::totals_for(const model::Catalog& catalog, const model::Site& site) {
  if (site.kind != model::Kind::host_sample || site.stack == 0) {
    return nullptr;
  }
  const model::Id frame = call_site_frame(catalog, site.stack);
  const std::uint32_t blocked = site.flags & model::Site::blocked;
  // A driver's idle threads are blocked for the whole run, and would hide all that matters.
  if (blocked != 0 && catalog.frames[frame].is_library) {
    return nullptr;
  }
  const auto [entry, is_new] = places_.try_emplace({frame, blocked != 0});
  if (is_new) {
    entry->second.site = {
        .kind = site.kind, .flags = blocked | EventTotals::of_one_stack, .stack = site.stack};
  }
  return &entry->second;
}

void HostProfile::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  if (std::ranges::count(batch.sites, model::Kind::host_sample, &model::Site::kind) == 0) {
    return;
  }
  std::vector<EventTotals*> by_site;
  by_site.reserve(batch.sites.size());
  for (const model::Site& site : batch.sites) {
    by_site.push_back(totals_for(catalog, site));
  }
  for (const model::Span& span : batch.spans) {
    if (by_site[span.site] != nullptr && span.status == model::Status::timed) {
      by_site[span.site]->duration.add(span.end_ns - span.begin_ns);
    }
  }
}

void HostProfile::append_to(std::vector<EventTotals>& by_stack) const {
  for (const auto& [place, totals] : places_) {
    by_stack.push_back(totals);
  }
}

}  // namespace kernlap::analyze
