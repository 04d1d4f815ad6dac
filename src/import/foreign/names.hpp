// What the names in other profilers' files say about the events that bear them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "import/foreign/gathered_trace.hpp"
#include "model/builder.hpp"

namespace kernlap::imports {

enum class CallRole : std::uint8_t {
  other,
  graph_launch,
  synchronous_copy,
  stream_wait,  ///< the host waits for a stream
  event_wait,
  device_wait,
  stream_waits_for_event,
  build,
};

/// For a function of CUDA's or HIP's runtime or driver.
CallRole role_of_call(std::string_view name);
constexpr bool is_wait(CallRole role) {
  return role == CallRole::stream_wait || role == CallRole::event_wait ||
         role == CallRole::device_wait;
}
/// Removes the versions that profilers append, as in "cudaLaunchKernel_v7000".
std::string_view plain_call_name(std::string_view name);

/// Reads the direction from names such as "Memcpy HtoD", "MemcpyH2D" or "MEMORY_COPY_HOST_TO_HOST".
WorkRole role_of_copy(std::string_view name);
model::Direction direction_of(WorkRole role);
/// The name that kernlap's own recordings give such a transfer, so that the two can be compared.
std::string transfer_name(WorkRole role, std::uint32_t flags);

/// Demangles the name if it is mangled.
std::string kernel_name(std::string_view symbol);
/// Whether it is a kernel of NCCL or RCCL.
bool is_collective(std::string_view kernel);

/// Tells PyTorch's operators from its users' annotations, for a file that does not.
bool is_named_as_operator(std::string_view name);

bool is_of_backward_pass(std::string_view operator_name);
/// Whether it is the annotation that PyTorch's profiler puts around each step.
bool is_step(std::string_view name);

/// Reads "file.py(12): function" or "$file.py:12 function". Any other text is a function's name.
model::Frame python_frame(std::string_view text, model::Builder& builder);

}  // namespace kernlap::imports
