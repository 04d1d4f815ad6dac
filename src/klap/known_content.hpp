// Cuts what was read from a file down to what the catalog and this release can explain, so that no
// consumer meets an id or a kind that it does not know.
#pragma once

#include "klap/omissions.hpp"
#include "model/catalog.hpp"
#include "model/event.hpp"

namespace kernlap::klap {

/// Sets to 0 the ids that the catalog lacks. Returns false if the site's events must be left out,
/// because their kind is unknown. Throws Malformed.
bool keep_known_content(model::Site& site, const model::Catalog& catalog, Omissions& omissions);

/// Does so for each site, and removes the sites, events and dependencies of unknown kinds.
void keep_known_content(model::Batch& batch, const model::Catalog& catalog, Omissions& omissions);

}  // namespace kernlap::klap
