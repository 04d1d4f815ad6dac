// The part of OMPT that the agent uses, with the values that the OpenMP 5.1 standard gives it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernlap::openmp_agent::ompt {

enum class Event : int {
  device_initialize = 12,
  target = 33,  ///< this and the next two come both at the beginning and at the end
  data_operation = 34,
  submit = 35,
};
enum class Endpoint : int { begin = 1, end = 2 };

/// A construct with `nowait` has `no_wait` added.
enum class Construct : int { target = 1, enter_data = 2, exit_data = 3, update = 4 };
inline constexpr int construct_no_wait = 8;

/// An asynchronous one has `data_operation_async` added.
enum class DataOperation : int { allocate = 1, to_device = 2, from_device = 3, release = 4 };
inline constexpr int data_operation_async = 16;

using Function = void (*)();
using Lookup = Function (*)(const char* name);
/// From `sometimes` on, the result says that the runtime will call the callback.
using SetCallback = int (*)(Event event, Function callback);
inline constexpr int sometimes = 3;

struct Tool {
  int (*initialize)(Lookup lookup, int host_device, void* tool_data);
  void (*finalize)(void* tool_data);
  std::uint64_t tool_data;
};

}  // namespace kernlap::openmp_agent::ompt
