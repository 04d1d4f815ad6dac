// Knows which program or shared library of this process holds an address.
#pragma once

#include <cstdint>

#include "base/stacks/module_image.hpp"
#include "record/records.hpp"

namespace kernlap::record {

/// It is never freed, not even when its library is unloaded.
struct LoadedModule {
  Id id = 0;  ///< of its definition
  std::uint64_t bias = 0;
  base::ModuleImage image;
  bool is_kernlap = false;  ///< the runtime or an agent, whose frames are left out of stacks
  bool is_permanent = false;
  std::uint64_t fingerprint = 0;
  const std::byte* build_id = nullptr;
  const LoadedModule* older = nullptr;

  [[nodiscard]] bool contains(std::uint64_t address) const {
    return address - bias - image.first_address() < image.end_address() - image.first_address();
  }

  /// For an address that it contains. False once the library has been unloaded, also if another
  /// one has taken its place. The image must not be read then.
  [[nodiscard]] bool is_still_at(std::uint64_t address) const;
};

/// Null for code that was made at run time. Only the first call for a module takes a lock.
const LoadedModule* module_at(std::uint64_t address);

}  // namespace kernlap::record
