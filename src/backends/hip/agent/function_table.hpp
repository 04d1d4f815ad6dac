// Says what each function of the HIP runtime does, and where its frame has the arguments.
#pragma once

#include <array>
#include <cstdint>

#include "record/records.hpp"

namespace kernlap::hip_agent {

enum class Role : std::uint8_t {
  ignored,
  // These are followed only while something records.
  launch,
  graph,  ///< one call, any number of kernels
  transfer,
  device_wait,
  stream_wait,
  event_wait,
  stream_waits_for_event,
  build,
  other,
  // These are always followed, because they decide what later calls mean.
  event_record,
  allocation,
  release,
  begin_capture,
  end_capture,
  stream_end,
  module_end,
  device_choice,
};
constexpr bool is_always_followed(Role role) {
  return role >= Role::event_record;
}

/// How a launch gives its kernel and its sizes.
enum class LaunchForm : std::uint8_t {
  unsized,    ///< the kernel alone, as the sizes came in an earlier call
  in_blocks,  ///< the kernel, the grid in blocks, and the block
  in_items,   ///< the kernel, the grid in work-items, and the block
  by_config,  ///< a pointer to the grid, the block and the stream; the kernel comes later
};

struct Function {
  /// As `stream_offset`: the function uses the default stream, or one that the agent cannot tell.
  static constexpr std::int16_t default_stream = -1;
  static constexpr std::int16_t unknown_stream = -2;

  Role role = Role::ignored;
  LaunchForm form = LaunchForm::unsized;
  /// Whether the kernel is a function of a module, rather than the address of its host stub.
  bool takes_module_function = false;
  std::int16_t stream_offset = unknown_stream;
  std::uint16_t flags = 0;  ///< record::CallRecord's
  record::Id name = 0;
  record::Id operation = 0;
  record::Id as_plain_call = 0;  ///< the operation for a call that turns out to make no command
};

/// By the runtime's ids, which differ between its versions.
using FunctionTable = std::array<Function, 1024>;

void fill_function_table(FunctionTable& table, const char* (*name_of)(std::uint32_t id));

}  // namespace kernlap::hip_agent
