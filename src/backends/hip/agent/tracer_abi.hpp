// What the HIP runtime and ROCTX pass to the function that a tool registers with them. It is
// declared here, so that the build needs no ROCm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kernlap::hip_agent::abi {

enum class Domain : std::uint32_t { device = 2, api = 3, roctx = 6 };

/// It returns `accept` or `decline`.
using Hook = int (*)(Domain domain, std::uint32_t operation, void* data);
inline constexpr int accept = 0;
inline constexpr int decline = -1;

// In Domain::api, the operation is the id of a function, and the data is the frame of its call:
//
//   0           the correlation id, which the hook sets and the call's device records repeat
//   16          the function's arguments, in a union over all functions
//   size + 16   the functions that the runtime calls on entry and on exit, which the hook sets
//
// The size is private to the runtime, and a wrong one would overwrite the program's stack.
// hip::RuntimeVersion has it.

using PhaseFunction = void (*)(std::uint32_t operation, std::byte* frame);
inline constexpr std::size_t arguments_offset = 16;
inline constexpr std::size_t phase_functions_after_size = 16;

template <class Value>
Value argument_at(const std::byte* frame, std::size_t offset) {
  Value value;
  std::memcpy(static_cast<void*>(&value), frame + arguments_offset + offset, sizeof value);
  return value;
}

/// The handles of the default streams, apart from null.
inline constexpr std::uintptr_t legacy_stream = 1;
inline constexpr std::uintptr_t per_thread_stream = 2;

// In Domain::device, null data asks whether commands of that operation are to be timed. The runtime
// asks so whenever it makes a command, on the thread of the call.

enum DeviceOperation : std::uint32_t { dispatch = 0, copy = 1, barrier = 2 };
/// As data, it announces a record that will come.
inline constexpr std::uintptr_t record_will_come = 1;

/// The runtime is built on OpenCL's commands, and keeps their numbers.
enum class CommandKind : std::uint32_t {
  kernel = 0x11f0,
  graph_kernel = 0x11f1,
  read_buffer = 0x11f3,
  write_buffer = 0x11f4,
  copy_buffer = 0x11f5,
  read_image = 0x11f6,
  write_image = 0x11f7,
  copy_image = 0x11f8,
  copy_image_to_buffer = 0x11f9,
  copy_buffer_to_image = 0x11fa,
  read_rectangle = 0x1201,
  write_rectangle = 0x1202,
  copy_rectangle = 0x1203,
  fill_buffer = 0x1207,
  fill_image = 0x1208,
};

/// A command that has ended.
struct DeviceRecord {
  Domain domain;
  CommandKind kind;
  std::uint32_t operation;
  std::uint64_t correlation;
  std::uint64_t start_ns;  ///< on CLOCK_BOOTTIME
  std::uint64_t end_ns;
  int node;  ///< the kernel driver's number of the device, which is not HIP's
  std::uint64_t queue;
  union {
    std::uint64_t bytes;
    const char* kernel_name;  ///< it may not outlive the hook's call
  };
};
static_assert(sizeof(DeviceRecord) == 64);

// In Domain::roctx, the data is an Annotation.

enum RoctxOperation : std::uint32_t { mark, push, pop, start_range, stop_range };
struct Annotation {
  const char* message;
  std::uint64_t range;
};

}  // namespace kernlap::hip_agent::abi
