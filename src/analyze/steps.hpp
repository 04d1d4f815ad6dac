// Decides which zones are the steps of a program's main loop.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kernlap::analyze {

/// A zone's name without the number at its end: "ProfilerStep#12" gives "ProfilerStep".
std::string_view without_step_number(std::string_view name);

/// A node of the tree of zones. A parent stands before its children.
struct StepCandidate {
  std::string_view name;
  std::optional<std::size_t> parent;
  bool is_operator = false;
  std::uint64_t count = 0;
  std::int64_t device_ns = 0;  ///< with that of the zones inside it
};

/// The name that the steps have without their numbers, if there are steps. `device_ns` is the time
/// of all commands. docs/reports.md states the rules.
std::optional<std::string> find_step_name(std::span<const StepCandidate> zones,
                                          std::int64_t device_ns);

}  // namespace kernlap::analyze
