#include "analyze/totals/totals_key.hpp"

#include "model/kinds.hpp"

namespace kernlap::analyze {

TotalsKey totals_key_of(const model::Catalog& catalog, const model::Site& site, Grouping grouping,
                        model::Id step) {
  using model::Kind;
  using model::Site;
  if ((site.flags & Site::hidden) != 0) {
    return {.site = {.kind = site.kind,
                     .flags = site.flags & (Site::hidden | Site::collective),
                     .device = site.device}};
  }
  if (site.kind == Kind::call) {
    return {.site = {.kind = site.kind,
                     .backend = site.backend,
                     .name = site.call != 0 ? site.call : site.name}};
  }
  constexpr std::uint32_t telling_flags = Site::unnested | Site::mapping |
                                          Site::framework_operator | Site::collective |
                                          Site::beside_parent;
  const bool is_a_call_itself = site.kind == Kind::wait || site.kind == Kind::build;
  TotalsKey key{.site = {.kind = site.kind,
                         .backend = site.backend,
                         .direction = site.direction,
                         .flags = site.flags & telling_flags,
                         .name = site.name,
                         .call = is_a_call_itself ? site.call : 0,
                         .device = site.device,
                         .zone = site.kind == Kind::range ? site.zone : 0,
                         .program = site.program}};
  if (!model::is_device_command(site.kind)) {
    return key;
  }
  switch (grouping) {
    case Grouping::none:
    case Grouping::site:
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
      key.group = site.thread != 0 ? catalog.threads[site.thread].process
                                   : catalog.queues[site.queue].process;
      break;
    case Grouping::zone:
      key.site.zone = site.zone;
      break;
    case Grouping::step:
      key.group = step;
      break;
  }
  return key;
}

}  // namespace kernlap::analyze
