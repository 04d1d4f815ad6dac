// What the library's own tools need to know about kernlap::capture_kernels().
#pragma once

#include <string>
#include <vector>

namespace kernlap::library {

/// Calls capture_kernels(), unless something has done so before.
void set_up_capture_once() noexcept;

/// Loads the agents of the APIs that read no variable, if the process has such an API by now. The
/// caller has connected to the runtime.
void attach_agents(bool is_recording_already);

/// A back end that had started before capture_kernels() was called, and so never loaded its agent.
struct EarlyStart {
  const char* code;  ///< of the warning
  std::string message;
};

/// Those of this process. The caller has connected to the runtime.
std::vector<EarlyStart> early_starts();

}  // namespace kernlap::library
