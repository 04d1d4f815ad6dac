#include "analyze/totals/totals_key.hpp"

#include "model/kinds.hpp"

namespace kernlap::analyze {

TotalsKey totals_key_of(const model::Catalog& catalog, const model::Site& site, Grouping grouping) {
  using model::Kind;
  using model::Site;
  if ((site.flags & Site::hidden) != 0) {
    return {.site = {.kind = site.kind, .flags = Site::hidden, .device = site.device}};
  }
  TotalsKey key{.site = {.kind = site.kind,
                         .backend = site.backend,
                         .direction = site.direction,
                         .flags = site.flags & (Site::unnested | Site::mapping),
                         .name = site.name,
                         .device = site.device,
                         .zone = site.kind == Kind::range ? site.zone : 0,
                         .program = site.program}};
  if (!model::is_device_command(site.kind)) {
    return key;
  }
  switch (grouping) {
    case Grouping::none:
      break;
    case Grouping::size:
      key.site.dimensions = site.dimensions;
      key.site.global = site.global;
      key.site.local = site.local;
      key.site.bytes = site.bytes;
      break;
    case Grouping::queue:
      key.site.queue = site.queue;
      break;
    case Grouping::process:
      key.process = site.thread != 0 ? catalog.threads[site.thread].process
                                     : catalog.queues[site.queue].process;
      break;
  }
  return key;
}

}  // namespace kernlap::analyze
