// The limits of a compute unit that follow from a device's architecture, which few files state.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "model/catalog.hpp"

namespace kernlap::imports {

/// A count from a file, or 0 if it cannot be true.
constexpr std::uint32_t as_count(std::int64_t number) {
  const bool fits = number > 0 && number <= std::numeric_limits<std::int32_t>::max();
  return fits ? static_cast<std::uint32_t>(number) : 0;
}

constexpr std::uint64_t as_bytes(std::int64_t number) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(number, 0));
}

/// Replaces a limit with what the file says, if it says anything.
constexpr void prefer_stated(std::uint32_t& limit, std::int64_t stated) {
  if (as_count(stated) != 0) {
    limit = as_count(stated);
  }
}

/// By the table of compute capabilities in CUDA's programming guide.
inline model::UnitLimits nvidia_unit_limits(std::int64_t major, std::int64_t minor) {
  struct Architecture {
    int major;
    int minor;
    std::uint32_t threads;
    std::uint32_t blocks;
    std::uint32_t shared_kib;
  };
  constexpr auto architectures = std::to_array<Architecture>({{5, 0, 2048, 32, 64},
                                                              {5, 2, 2048, 32, 96},
                                                              {6, 0, 2048, 32, 64},
                                                              {6, 1, 2048, 32, 96},
                                                              {7, 0, 2048, 32, 96},
                                                              {7, 2, 2048, 32, 96},
                                                              {7, 5, 1024, 16, 64},
                                                              {8, 0, 2048, 32, 164},
                                                              {8, 6, 1536, 16, 100},
                                                              {8, 7, 1536, 16, 164},
                                                              {8, 9, 1536, 24, 100},
                                                              {9, 0, 2048, 32, 228},
                                                              {10, 0, 2048, 32, 228},
                                                              {10, 3, 2048, 32, 228}});
  if (major <= 0) {
    return {};
  }
  model::UnitLimits limits{
      .registers = 65536, .reserved_shared_bytes = major >= 8 ? 1024U : 0U, .warp_size = 32};
  for (const Architecture& known : architectures) {
    if (known.major == major && known.minor == minor) {
      limits.items = known.threads;
      limits.groups = known.blocks;
      limits.shared_bytes = known.shared_kib * 1024;
    }
  }
  return limits;
}

}  // namespace kernlap::imports
