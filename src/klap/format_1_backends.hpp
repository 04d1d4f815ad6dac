// Format 1 did not describe its back ends: it gave these three fixed ids.
#pragma once

#include "model/catalog.hpp"

namespace kernlap::klap {

inline void add_format_1_backends(model::Catalog& catalog) {
  catalog.backends.set(1, {"opencl", "queue"});
  catalog.backends.set(2, {"cuda", "stream", true});
  catalog.backends.set(3, {"hip", "stream"});
}

}  // namespace kernlap::klap
