// Describes a kernel or a sort of transfer, and gives each kernel a name that tells it apart.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "backends/vulkan/agent/spirv.hpp"
#include "record/writer.hpp"

namespace kernlap::vulkan_agent {

/// The id of the back end's definition. It is set before any device exists.
inline constinit record::Id backend = 0;

enum class SubmitFunction : std::uint8_t { submit, submit2 };

/// What all commands that do the same thing have in common. It is never freed, because a command
/// may be read after its pipeline was destroyed.
struct CommandKind {
  std::array<record::Id, 2> operations{};  ///< by SubmitFunction
  record::Id program = 0;
  std::array<std::uint32_t, 3> group{};  ///< work-items in a group; all 0 if one is unknown
  bool is_kernel = false;
};

/// A compute shader as a pipeline or a shader object uses it.
struct KernelSource {
  const ShaderFacts& shader;
  std::string_view debug_name;  ///< of the shader's module
  const char* entry_point;
  const VkSpecializationInfo* constants;
};

// Equal arguments give the same object. These functions take a lock, and throw without memory.

const CommandKind* kernel_kind(const KernelSource& source);
/// The same kernel under a debug name, unless that name tells nothing.
const CommandKind* renamed_kernel(const CommandKind& kernel, std::string_view debug_name);
const CommandKind* transfer_kind(std::string_view name, model::Direction direction);

}  // namespace kernlap::vulkan_agent
