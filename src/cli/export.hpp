// Exports traces to a file, for the commands `export` and `open`.
#pragma once

#include <string>

#include "cli/reading_options.hpp"
#include "export/formats.hpp"

namespace kernlap::cli {

/// Writes every event of the traces to `path`. Warnings go to the standard error.
void export_traces(const InputOptions& input, const exports::Format& format,
                   const std::string& path);

}  // namespace kernlap::cli
