// Runs a check of `kernlap doctor` in a process of its own, because a vendor's library may crash or
// hang, and that is just when people call the doctor.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "backends/diagnosis.hpp"

namespace kernlap::cli {

struct CheckFinding {
  bool is_good = false;
  std::string text;
};

/// Returns what the check found. If it crashes, ends its process or outlasts the limit, the last
/// finding says so. Call it while this process has one thread.
std::vector<CheckFinding> run_isolated_check(void (*check)(backends::Diagnosis& diagnosis),
                                             const backends::AgentFiles& agents,
                                             std::chrono::nanoseconds time_limit);

}  // namespace kernlap::cli
