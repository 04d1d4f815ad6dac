// Runs a function in a child process, so that this one survives its crash or hang. Only for Linux.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace kernlap::base {

/// Sends a text that is not empty. It arrives even if the child dies straight afterwards.
using SendToParent = std::function<void(const std::string& message)>;

struct IsolatedResult {
  enum class Ending { returned, crashed, exited, timed_out };

  std::vector<std::string> messages;
  Ending ending = Ending::returned;
  std::string cause;  ///< names the signal of a crash, or the status of an exit
};

/// Blocks until `work` has ended, and kills it at the limit. Call it while this process has one
/// thread. Throws Error if no process can be started.
IsolatedResult run_isolated(const std::function<void(const SendToParent& send)>& work,
                            std::chrono::nanoseconds time_limit);

}  // namespace kernlap::base
