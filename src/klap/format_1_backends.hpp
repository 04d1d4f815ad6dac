// Describes the back ends of format 1, whose files did not: they gave these three fixed ids.
#pragma once

#include "model/catalog.hpp"

namespace kernlap::klap {

inline void add_format_1_backends(model::Catalog& catalog) {
  catalog.backends.set(1, {"opencl", "queue"});
  catalog.backends.set(2, {"cuda", "stream", true});
  catalog.backends.set(3, {"hip", "stream"});
}

/// Format 1 had no flag for a mapping, and its agent gave these names to all of them.
inline void mark_format_1_mapping(const model::Catalog& catalog, model::Site& site) {
  const std::string& name = catalog.names[site.name];
  if (site.kind == model::Kind::transfer &&
      (name.starts_with("map ") || name.starts_with("unmap"))) {
    site.flags |= model::Site::mapping;
  }
}

}  // namespace kernlap::klap
