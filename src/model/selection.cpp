#include "model/selection.hpp"

#include <algorithm>

namespace kernlap::model {
namespace {

/// Calls `decide` only the first time that it is asked about an id.
template <class Verdict>
bool remembered(std::vector<Verdict>& verdicts, Id id, auto decide) {
  verdicts.resize(std::max<std::size_t>(verdicts.size(), std::size_t{id} + 1));
  if (verdicts[id] == Verdict::unknown) {
    const bool admitted = decide();
    verdicts[id] = admitted ? Verdict::yes : Verdict::no;
  }
  return verdicts[id] == Verdict::yes;
}

}  // namespace

bool Selector::admits(const Catalog& catalog, const Site& site) {
  if (!selection_.pids.empty()) {
    const Id process = site.thread != 0 ? catalog.threads[site.thread].process
                                        : catalog.queues[site.queue].process;
    if (std::ranges::count(selection_.pids, catalog.processes[process].pid) == 0) {
      return false;
    }
  }
  if (!selection_.zones.empty() && !is_inside(catalog, site.zone)) {
    return false;
  }
  if (site.kind != Kind::kernel) {
    return true;
  }
  return remembered(names_, site.name,
                    [&] { return selection_.kernels.admits(catalog.names[site.name]); });
}

/// Whether the zone, or one around it, fits a pattern by its name or by its path.
bool Selector::is_inside(const Catalog& catalog, Id zone) {
  if (zone == 0) {
    return false;
  }
  return remembered(zones_, zone, [&] {
    const std::string path = zone_path(catalog, zone);
    const auto fits = [&](const std::string& pattern) {
      return base::matches(pattern, catalog.names[catalog.zones[zone].name]) ||
             base::matches(pattern, path);
    };
    return std::ranges::any_of(selection_.zones, fits) ||
           is_inside(catalog, catalog.zones[zone].parent);
  });
}

std::string zone_path(const Catalog& catalog, Id zone) {
  std::vector<Id> chain;
  for (; zone != 0; zone = catalog.zones[zone].parent) {
    chain.push_back(zone);
  }
  std::string path;
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    path.append(link == chain.rbegin() ? "" : "/").append(catalog.names[catalog.zones[*link].name]);
  }
  return path;
}

}  // namespace kernlap::model
