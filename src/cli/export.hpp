#pragma once

#include <string>

#include "cli/reading_options.hpp"

namespace kernlap::cli {

/// Writes every event of the traces to `path`. Warnings go to the standard error.
void export_traces(const InputOptions& input, const std::string& format, const std::string& path);

}  // namespace kernlap::cli
