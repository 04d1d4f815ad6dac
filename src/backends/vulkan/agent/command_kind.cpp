#include "backends/vulkan/agent/command_kind.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "capture/spin_lock.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// The bits of each specialisation constant, by its id.
using Constants = std::map<std::uint32_t, std::uint64_t>;

const CommandKind* intern(record::Operation operation, const std::array<std::uint32_t, 3>& group) {
  CommandKind kind{.program = operation.program,
                   .group = group,
                   .is_kernel = operation.kind == model::Kind::kernel};
  operation.backend = backend;
  operation.call = record::define_name("vkQueueSubmit");
  kind.operations[static_cast<int>(SubmitFunction::submit)] = record::define(operation);
  operation.call = record::define_name("vkQueueSubmit2");
  kind.operations[static_cast<int>(SubmitFunction::submit2)] = record::define(operation);

  static constinit capture::SpinLock lock;
  static auto& kinds = *new std::map<record::Id, CommandKind>;
  const std::lock_guard guard(lock);
  return &kinds.try_emplace(kind.operations[0], kind).first->second;
}

Constants read_constants(const VkSpecializationInfo* info) {
  Constants constants;
  if (info == nullptr) {
    return constants;
  }
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    std::uint64_t bits = 0;
    if (entry.size <= sizeof bits && entry.offset + entry.size <= info->dataSize) {
      std::memcpy(&bits, static_cast<const std::byte*>(info->pData) + entry.offset, entry.size);
      constants[entry.constantID] = bits;
    }
  }
  return constants;
}

std::string constants_as_text(const Constants& constants) {
  std::string text;
  for (const auto& [id, bits] : constants) {
    text.append(text.empty() ? "" : " ").append(std::to_string(id));
    text.append("=").append(std::to_string(bits));
  }
  return text;
}

std::array<std::uint32_t, 3> group_size(const ShaderFacts& shader, std::string_view entry_point,
                                        const Constants& constants) {
  const auto entry = std::ranges::find(shader.entry_points, entry_point, &EntryPoint::name);
  std::array<std::uint32_t, 3> group{};
  if (entry == shader.entry_points.end()) {
    return group;
  }
  std::ranges::transform(entry->group, group.begin(), [&](const GroupExtent& extent) {
    const auto given = extent.constant_id ? constants.find(*extent.constant_id) : constants.end();
    return given != constants.end() ? static_cast<std::uint32_t>(given->second) : extent.items;
  });
  return std::ranges::count(group, 0U) == 0 ? group : std::array<std::uint32_t, 3>{};
}

bool is_telling(std::string_view name) {
  constexpr auto defaults = std::to_array<std::string_view>(
      {"", "main", "main_", "main0", "Main", "CSMain", "cs_main", "computeMain"});
  return std::ranges::count(defaults, name) == 0;
}

/// Many kernels may share a hint, so the name always has a hash, which the constants go into.
std::string made_up_name(const ShaderFacts& shader, const std::string& constants,
                         const std::array<std::uint32_t, 3>& group) {
  std::array<char, 8> hash{};
  std::snprintf(hash.data(), hash.size(), "_%06" PRIx64,
                std::uint64_t{XXH64(constants.data(), constants.size(), shader.hash) >> 40});
  if (is_telling(shader.hint)) {
    return shader.hint + hash.data();
  }
  std::string name = std::string("shader") + hash.data();
  for (std::size_t dimension = 0; dimension < group.size() && group[0] != 0; ++dimension) {
    name.append(dimension == 0 ? "_" : "x").append(std::to_string(group[dimension]));
  }
  return name;
}

}  // namespace

const CommandKind* kernel_kind(const KernelSource& source) {
  const std::string_view entry_point = source.entry_point != nullptr ? source.entry_point : "";
  const Constants constants = read_constants(source.constants);
  const std::string options = constants_as_text(constants);
  const auto group = group_size(source.shader, entry_point, constants);

  // A module's name cannot tell its entry points apart.
  const bool is_named_by_module =
      is_telling(source.debug_name) &&
      (source.shader.entry_points.size() <= 1 || !is_telling(entry_point));
  std::string name(is_named_by_module ? source.debug_name : entry_point);
  if (!is_telling(name)) {
    name = made_up_name(source.shader, options, group);
  }
  const record::Id program = record::define(record::Program{
      .source_hash = XXH64(entry_point.data(), entry_point.size(), source.shader.hash),
      .options = record::define_name(options)});
  return intern({.name = record::define_name(name), .program = program}, group);
}

const CommandKind* renamed_kernel(const CommandKind& kernel, std::string_view debug_name) {
  if (!is_telling(debug_name)) {
    return &kernel;
  }
  return intern({.name = record::define_name(debug_name), .program = kernel.program}, kernel.group);
}

const CommandKind* transfer_kind(std::string_view name, model::Direction direction) {
  return intern(
      {.kind = model::Kind::transfer, .direction = direction, .name = record::define_name(name)},
      {});
}

}  // namespace kernlap::vulkan_agent
