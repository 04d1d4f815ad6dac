// Chooses and opens the file that `kernlap run` writes.
#pragma once

#include <optional>
#include <string>

#include "base/file.hpp"
#include "model/catalog.hpp"

namespace kernlap::cli {

/// The file that a run writes, open and locked. What it held before is still in it.
struct TraceOutput {
  std::string path;
  base::File file;
  bool is_new = false;
  bool is_regular = false;  ///< it is no pipe or device
};

/// Opens what -o names, with %r, %h, %p and %% filled in; without -o, a new file named after the
/// program. Ranks never get the same file. Throws Error.
TraceOutput open_trace_output(const std::optional<std::string>& pattern, const model::Run& run);

}  // namespace kernlap::cli
