// Decides which events are added up together.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/catalog.hpp"
#include "model/event.hpp"

namespace kernlap::analyze {

/// What tells the rows of commands apart, beside name, device and program.
enum class Grouping : std::uint8_t { none, size, queue, process };

/// Events with equal keys share one EventTotals.
struct TotalsKey {
  model::Site site;       ///< the fields that the events share; the rest are 0
  model::Id process = 0;  ///< under Grouping::process, the one that they belong to

  bool operator==(const TotalsKey&) const = default;
};

struct TotalsKeyHash {
  std::size_t operator()(const TotalsKey& key) const {
    return model::SiteHash()(key.site) + key.process;
  }
};

TotalsKey totals_key_of(const model::Catalog& catalog, const model::Site& site, Grouping grouping);

}  // namespace kernlap::analyze
