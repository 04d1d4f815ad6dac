#include "klap/known_content.hpp"

#include <optional>
#include <vector>

#include "klap/malformed.hpp"
#include "model/kinds.hpp"

namespace kernlap::klap {
namespace {

/// An id lies past its table where the chunk that defined it was lost.
template <class Id>
void forget_if_lost(Id& id, const auto& table) {
  if (id >= table.end_id()) {
    id = 0;
  }
}

void keep_known_dependencies(std::vector<model::Dependency>& dependencies,
                             const model::Catalog& catalog, Omissions& omissions) {
  for (model::Dependency& dependency : dependencies) {
    forget_if_lost(dependency.backend, catalog.backends);
    forget_if_lost(dependency.process, catalog.processes);
    if (!model::is_known(dependency.kind)) {
      omissions.note("dependencies of kind", static_cast<std::uint64_t>(dependency.kind));
    }
  }
  std::erase_if(dependencies, [](const model::Dependency& dependency) {
    return !model::is_known(dependency.kind);
  });
}

/// `new_indices` says where each site has moved, and is empty for a site that was removed.
template <class Event>
void follow_moved_sites(std::vector<Event>& events,
                        const std::vector<std::optional<std::uint32_t>>& new_indices) {
  std::size_t kept = 0;
  for (Event event : events) {
    if (const std::optional<std::uint32_t> index = new_indices[event.site]) {
      event.site = *index;
      events[kept++] = event;
    }
  }
  events.resize(kept);
}

}  // namespace

bool keep_known_content(model::Site& site, const model::Catalog& catalog, Omissions& omissions) {
  if (!model::is_known(site.kind)) {
    omissions.note("events of kind", static_cast<std::uint64_t>(site.kind));
    return false;
  }
  if (site.dimensions > site.global.size()) {
    throw Malformed("a kernel has more than three dimensions");
  }
  if (!model::is_known(site.direction)) {
    omissions.note("direction", static_cast<std::uint64_t>(site.direction), "transfers");
    site.direction = model::Direction::none;
  }
  if (site.backend >= catalog.backends.end_id()) {
    omissions.note("the name of back end", site.backend);
    site.backend = 0;
  }
  forget_if_lost(site.name, catalog.names);
  forget_if_lost(site.call, catalog.names);
  forget_if_lost(site.thread, catalog.threads);
  forget_if_lost(site.queue, catalog.queues);
  forget_if_lost(site.device, catalog.devices);
  forget_if_lost(site.zone, catalog.zones);
  forget_if_lost(site.program, catalog.programs);
  forget_if_lost(site.stack, catalog.stacks);
  forget_if_lost(site.attributes, catalog.attribute_sets);
  return true;
}

void keep_known_content(model::Batch& batch, const model::Catalog& catalog, Omissions& omissions) {
  keep_known_dependencies(batch.dependencies, catalog, omissions);
  std::vector<std::optional<std::uint32_t>> new_indices(batch.sites.size());
  std::uint32_t kept = 0;
  for (std::size_t index = 0; index < batch.sites.size(); ++index) {
    if (keep_known_content(batch.sites[index], catalog, omissions)) {
      batch.sites[kept] = batch.sites[index];
      new_indices[index] = kept++;
    }
  }
  if (kept != batch.sites.size()) {
    batch.sites.resize(kept);
    follow_moved_sites(batch.commands, new_indices);
    follow_moved_sites(batch.spans, new_indices);
  }
}

}  // namespace kernlap::klap
