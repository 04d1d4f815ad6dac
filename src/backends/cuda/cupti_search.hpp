// Loads CUPTI, and decides whether it can be used. The agent and `kernlap doctor` share this.
#pragma once

#include <cstdint>
#include <string>

#include "backends/cuda/agent/cupti_api.hpp"

namespace kernlap::cuda_agent {

struct FoundCupti {
  /// Empty if none was found.
  std::string path;
  /// The major version of CUDA that its library name tells; 0 if the name tells none.
  int major = 0;
  /// What cuptiGetVersion says; 0 if it was not safe to ask.
  std::uint32_t version = 0;
  bool is_usable = false;
  /// Only set if it is usable.
  cupti::Functions functions{};
  /// Why it cannot be used, or that its version is untested. Null if there is nothing to say.
  const char* warning_code = nullptr;
  std::string warning;
};

/// Loads the CUPTI that KERNLAP_CUPTI names; else the one that the process has; else the first of
/// cupti_folders() that suits the driver; else the system's.
FoundCupti find_cupti();

}  // namespace kernlap::cuda_agent
