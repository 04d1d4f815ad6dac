// Decides which events are added up together.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/catalog.hpp"
#include "model/event.hpp"

namespace kernlap::analyze {

/// What tells the rows of commands apart, beside name, device and program.
enum class Grouping : std::uint8_t { none, size, queue, process, site, zone, step };

/// Events with equal keys share one EventTotals.
struct TotalsKey {
  model::Site site;  ///< the fields that the events share; the rest are 0
  /// Under Grouping::process their process, and under Grouping::step 1 + the index of their step.
  model::Id group = 0;

  bool operator==(const TotalsKey&) const = default;
};

struct TotalsKeyHash {
  std::size_t operator()(const TotalsKey& key) const {
    return model::SiteHash()(key.site) + key.group;
  }
};

/// `step` counts only under Grouping::step. Grouping::site does not change the key, because most
/// events have no stack: rows are shared out among their call sites once the run has ended.
TotalsKey totals_key_of(const model::Catalog& catalog, const model::Site& site, Grouping grouping,
                        model::Id step = 0);

}  // namespace kernlap::analyze
