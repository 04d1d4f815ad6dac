#pragma once

#include <cstddef>

#include "model/event.hpp"

namespace kernlap::klap {

inline constexpr std::size_t site_field_count = 21;

/// Calls `visit` with each field of a Site, in the order in which files store them.
template <class SiteOrConstSite, class Visit>
void for_each_site_field(SiteOrConstSite& site, Visit visit) {
  const auto each = [&](auto&... fields) {
    static_assert(sizeof...(fields) == site_field_count);
    (visit(fields), ...);
  };
  each(site.kind, site.backend, site.direction, site.dimensions, site.flags, site.name, site.call,
       site.thread, site.queue, site.device, site.zone, site.program, site.registers,
       site.shared_bytes, site.local[0], site.local[1], site.local[2], site.global[0],
       site.global[1], site.global[2], site.bytes);
}

}  // namespace kernlap::klap
