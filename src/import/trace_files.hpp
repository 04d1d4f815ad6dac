// Decides which files to read, given the files and folders that the user has named.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "import/format.hpp"
#include "model/catalog.hpp"

namespace kernlap::imports {

/// The files named, and the traces in the folders named, each once. A pipe or a device is read
/// only where it is named itself, because opening one can block for ever. Throws Error.
std::vector<std::string> find_traces(const std::vector<std::string>& paths,
                                     Formats formats = all_formats());

/// The file that stands for one recording.
struct Recording {
  std::string path;
  std::uint64_t bytes = 0;          ///< 0 for a pipe
  std::optional<model::Run> run;    ///< unknown for a pipe, and for some formats
  std::vector<std::string> copies;  ///< other files that hold the same recording, or its beginning
  std::vector<std::string> companions;  ///< the other files of a run that is written as several
};

/// Reads the head of each file. Of several that hold one recording, the largest stands for it.
/// Throws Error.
std::vector<Recording> distinct_recordings(const std::vector<std::string>& files,
                                           Formats formats = all_formats());

/// Puts the ranks of each job together. In the order of their starts, a rank that comes again
/// begins the next job. A recording without a rank is a job of its own.
std::vector<std::vector<Recording>> group_into_jobs(std::vector<Recording> recordings);

}  // namespace kernlap::imports
