// Names the file of a program or a shared library, and one version of it.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace kernlap::base {

/// The size and the time tell whether the file at the path is still the one that was loaded. Both
/// are 0 for a file that had been deleted already.
struct ModuleFile {
  std::string path;
  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;

  auto operator<=>(const ModuleFile&) const = default;
};

}  // namespace kernlap::base
