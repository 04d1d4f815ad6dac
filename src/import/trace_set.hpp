// Reads many traces as one: one after the other, cut to a selection, on one time axis. Every
// command that reads traces comes through here, whatever their format.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "import/format.hpp"
#include "import/trace_files.hpp"
#include "model/run_visitor.hpp"
#include "model/selection.hpp"

namespace kernlap::imports {

/// Reads the files named, and the traces in the folders named. A trace and its copy count once.
/// `on_progress` gets the share that is done. Throws Error.
void read_traces(const std::vector<std::string>& paths, const model::Selection& selection,
                 model::RunVisitor& visitor, const std::function<void(double)>& on_progress = {},
                 Formats formats = all_formats());

/// Reads all of a file that is already open, such as a pipe. Throws Error.
void read_open_trace(InputFile& file, model::RunVisitor& visitor);

}  // namespace kernlap::imports
