#pragma once

#include <cstdint>
#include <string>

#include "platform/library.hpp"

namespace kernlap::cuda_agent {

struct FoundCupti {
  platform::Library library;
  std::string path;
  std::uint32_t version = 0;
  /// A warning's code and message, if it cannot be used.
  const char* problem_code = nullptr;
  std::string problem;
};

/// Loads, in this order: the CUPTI that KERNLAP_CUPTI names, the one that the process has, one
/// beside its CUDA runtime, the toolkit's, the system's.
FoundCupti find_cupti();

}  // namespace kernlap::cuda_agent
