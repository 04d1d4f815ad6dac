// An event as the time-ordered stream carries it: only what the passes need, in 32 bytes.
#pragma once

#include <cstdint>

namespace kernlap::analyze {

/// What an event means on the timeline. Kernels, transfers and builds are *work*, which lasts for a
/// while. The others are *host marks*, which are single moments.
enum class Role : std::uint8_t { kernel, transfer, build, zone_begin, zone_end, wait_end };

constexpr bool is_command(Role role) {
  return role == Role::kernel || role == Role::transfer;
}

constexpr bool is_work(Role role) {
  return is_command(role) || role == Role::build;
}

struct TimelineEvent {
  std::int64_t start_ns;
  std::int64_t end_ns;
  std::int64_t call_ns;        ///< when a command was enqueued, or when a wait began
  std::uint32_t totals_index;  ///< its entry in RunTotals::by_key
  Role role;
};

}  // namespace kernlap::analyze
