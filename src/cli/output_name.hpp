#pragma once

#include <optional>
#include <string>

#include "platform/file.hpp"
#include "trace/catalog.hpp"

namespace kernlap::cli {

/// The file that a run writes, open and locked. What it held before is still in it.
struct TraceOutput {
  std::string path;
  platform::File file;
  bool is_new = false;
};

/// Opens what -o names, with %r, %h, %p and %% filled in; without -o, a new file named after the
/// program. Ranks never get the same file. Throws Error.
TraceOutput open_trace_output(const std::optional<std::string>& pattern, const trace::Run& run);

}  // namespace kernlap::cli
