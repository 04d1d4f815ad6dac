#include "analyze/merging/merged_call_sites.hpp"

#include <algorithm>
#include <iterator>

namespace kernlap::analyze {

void MergedCallSites::add(const model::Catalog& catalog, const EventTotals& totals) {
  const model::Site& site = totals.site;
  const Place place = place_of(catalog, call_site_frame(catalog, site.stack));
  if (site.kind == model::Kind::host_sample) {
    HostFunction& function = host_functions_.try_emplace(place, HostFunction{place}).first->second;
    const bool is_blocked = (site.flags & model::Site::blocked) != 0;
    add_to(is_blocked ? function.blocked_ns : function.running_ns, totals.duration.total_ns);
    return;
  }
  std::vector<Place> stack = places_of(catalog, site.stack);
  std::vector<Place> own_frames;
  std::ranges::copy_if(stack, std::back_inserter(own_frames),
                       [](const Place& frame) { return !frame.is_library; });
  if (own_frames.empty()) {
    own_frames.push_back(place);
  }
  const std::string& name = catalog.names[site.name];
  Merged& merged = sites_[{site.kind, name, std::move(own_frames)}];
  CallSite& call_site = merged.site;
  if (totals.count() >= merged.stack_count) {
    merged.stack_count = totals.count();
    call_site.kind = site.kind;
    call_site.name = name;
    call_site.place = place;
    call_site.stack = std::move(stack);
  }
  call_site.count += totals.count();
  if (totals.duration.count != 0) {
    call_site.total_ns = call_site.total_ns.value_or(0);
    add_to(*call_site.total_ns, totals.duration.total_ns);
  }
  call_site.is_estimated = call_site.is_estimated || (site.flags & EventTotals::estimated) != 0;
}

void MergedCallSites::move_into(TraceSummary& summary) {
  for (auto& [key, merged] : sites_) {
    summary.call_sites.push_back(std::move(merged.site));
  }
  std::ranges::stable_sort(summary.call_sites, std::greater(), &CallSite::total_ns);
  for (auto& [place, function] : host_functions_) {
    summary.host_functions.push_back(std::move(function));
  }
  std::ranges::stable_sort(summary.host_functions, std::greater(), [](const HostFunction& it) {
    return static_cast<double>(it.running_ns) + static_cast<double>(it.blocked_ns);
  });
}

}  // namespace kernlap::analyze
