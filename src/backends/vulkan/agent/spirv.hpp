// Reads from a SPIR-V module what is needed to name its kernels and to size their work groups.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kernlap::vulkan_agent {

/// The work-items of a group in one dimension.
struct GroupExtent {
  std::uint32_t items = 0;                   ///< 0 if the module does not say
  std::optional<std::uint32_t> constant_id;  ///< the specialisation constant that may replace it
};

struct EntryPoint {
  std::string name;
  std::array<GroupExtent, 3> group;
};

struct ShaderFacts {
  std::uint64_t hash = 0;
  std::vector<EntryPoint> entry_points;  ///< only those of compute shaders
  /// What the debug information calls the code: the stem of its source file's name, or else the
  /// first helper function. It is empty for a stripped module.
  std::string hint;
};

/// `code` may hold anything. What cannot be understood is left out, and the hash is always there.
ShaderFacts read_spirv(std::span<const std::byte> code);

}  // namespace kernlap::vulkan_agent
