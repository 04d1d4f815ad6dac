// Which files to read, given what the user named.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog.hpp"

namespace kernlap::analyze {

/// The files named, and the .klap files of the folders named, each once. A pipe or a device is read
/// only where it is named itself, because opening one can block for ever. Throws Error.
std::vector<std::string> find_traces(const std::vector<std::string>& paths);

/// The file that stands for one recording.
struct Recording {
  std::string path;
  std::uint64_t bytes = 0;          ///< 0 for a pipe
  std::optional<model::Run> run;    ///< unknown for a pipe, which can be read only once
  std::vector<std::string> copies;  ///< other files that hold the same recording, or its beginning
};

/// Reads the head of each file. Of several that hold one recording, the largest stands for it.
/// Throws Error.
std::vector<Recording> distinct_recordings(const std::vector<std::string>& files);

/// The warning about a copy that was not read.
std::string describe_copy(const std::string& copy, const std::string& original);

/// Puts the ranks of each job together. In the order of their starts, a rank that comes again
/// begins the next job. A recording without a rank is a job of its own.
std::vector<std::vector<Recording>> group_into_jobs(std::vector<Recording> recordings);

}  // namespace kernlap::analyze
