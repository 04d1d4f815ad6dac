// An event as the time-ordered stream carries it: only what the passes need, in 40 bytes.
#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace kernlap::analyze {

/// What an event means on the timeline. Kernels, transfers and builds are *work*, which lasts for a
/// while. The next three are *host marks*, which are single moments. Samples and ranges are
/// *activities*, which only the idle accounts see.
enum class Role : std::uint8_t {
  kernel,
  transfer,
  build,
  zone_begin,
  zone_end,
  wait_end,
  sample,
  range,
};

/// Shorter zones and waits are too many to put in order, so the passes do not see them.
inline constexpr std::int64_t shortest_marked_ns = 100'000;

constexpr bool is_command(Role role) {
  return role == Role::kernel || role == Role::transfer;
}

constexpr bool is_work(Role role) {
  return is_command(role) || role == Role::build;
}

constexpr bool is_activity(Role role) {
  return role == Role::sample || role == Role::range;
}

struct TimelineEvent {
  static constexpr std::uint8_t awaits_others = 1;  ///< the command has a recorded dependency
  static constexpr std::uint8_t is_replayed = 2;    ///< a graph or a command buffer ran it

  std::int64_t start_ns;
  std::int64_t end_ns;
  std::int64_t call_ns;        ///< when a command was enqueued, or when a wait began
  std::uint32_t totals_index;  ///< its entry in RunTotals::by_key, or an activity's label
  Role role;
  std::uint8_t flags = 0;
  model::Id thread = 0;  ///< of a command or an activity
  model::Id queue = 0;
};

}  // namespace kernlap::analyze
