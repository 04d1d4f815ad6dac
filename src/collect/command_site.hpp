#pragma once

#include <cstdint>
#include <span>

#include "collect/definition_table.hpp"

namespace kernlap::collect {

/// The part of a command's site that its Enqueue or Activity record decides.
inline model::Site command_site(DefinitionTable& definitions, record::Id operation,
                                record::Id queue_id, std::span<const std::uint64_t> sizes) {
  const DefinitionTable::QueueEntry& queue = definitions.queue(queue_id);
  model::Site site = definitions.site_of(operation);
  site.queue = queue.queue;
  site.device = queue.device->device;
  // An operation whose definition was lost reads as a kernel, but a kernel's sizes come in pairs.
  if (sizes.size() == 1) {
    site.kind = model::Kind::transfer;
  }
  set_sizes(site, sizes);
  return site;
}

}  // namespace kernlap::collect
