// What a collector needs in order to name the addresses of a stack. Only `kernlap run` has one, so
// that the library does not depend on a reader of debug information.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "base/stacks/module_file.hpp"

namespace kernlap::collect {

/// Whatever is unknown is empty or 0.
struct SourcePlace {
  std::string function;
  std::string file;
  std::uint32_t line = 0;

  auto operator<=>(const SourcePlace&) const = default;
};

class Symbolizer {
 public:
  virtual ~Symbolizer() = default;

  /// The function at an address of the file, and after it those that were inlined into it there.
  /// There is always one. The collector asks once for each address.
  virtual std::vector<SourcePlace> places_at(const base::ModuleFile& module,
                                             std::uint64_t address) = 0;
};

}  // namespace kernlap::collect
