// Numbers the fields of a Site, for the message Site of klap.proto and for a batch's columns.
#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace kernlap::klap {

inline constexpr std::uint32_t site_field_count = 23;

/// Calls `field(number, member)` with each member of a Site, which may be const.
void for_each_site_field(auto& site, auto field) {
  field(1, site.kind);
  field(2, site.backend);
  field(3, site.direction);
  field(4, site.dimensions);
  field(5, site.flags);
  field(6, site.name);
  field(7, site.call);
  field(8, site.thread);
  field(9, site.queue);
  field(10, site.device);
  field(11, site.zone);
  field(12, site.program);
  field(13, site.registers);
  field(14, site.shared_bytes);
  field(15, site.local[0]);
  field(16, site.local[1]);
  field(17, site.local[2]);
  field(18, site.global[0]);
  field(19, site.global[1]);
  field(20, site.global[2]);
  field(21, site.bytes);
  field(22, site.stack);
  field(23, site.attributes);
}

static_assert(sizeof(model::Site) == 96, "a new field of Site needs a number here");

}  // namespace kernlap::klap
