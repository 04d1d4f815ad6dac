// Tells what a process has mapped where.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/stacks/module_file.hpp"

namespace kernlap::base {

struct MappedRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t file_offset = 0;
  bool is_executable = false;
  bool is_deleted = false;
  std::string path;  ///< absolute, or a name such as "[vdso]", or empty
};

/// `process` is a pid or "self". The ranges are in order, and there are none if the process has
/// ended or may not be read.
std::vector<MappedRange> read_memory_map(const std::string& process);

/// Null if nothing is mapped at the address.
const MappedRange* range_at(const std::vector<MappedRange>& map, std::uint64_t address);

/// The file that is mapped there, as it is now.
ModuleFile file_of(const MappedRange& range);

}  // namespace kernlap::base
