// The stretch of time that some events cover. A file stores it for each batch, so that a reader can
// pass over the batches outside a window and still tell how the run ended.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/event.hpp"

namespace kernlap::model {

/// The time by which a command belongs to a window: its start, or else the begin of its call.
constexpr std::int64_t begin_of(const Command& command) {
  return command.start_ns != missing ? command.start_ns : command.call_begin_ns;
}

/// The times from `from_ns` up to, but not including, `to_ns`. By default it holds all times.
struct Window {
  std::int64_t from_ns = missing;
  std::int64_t to_ns = time_limit_ns + 1;

  bool operator==(const Window&) const = default;
};

/// By default it is that of no events.
struct Extent {
  std::int64_t first_ns = time_limit_ns;       ///< the earliest begin
  std::int64_t last_ns = missing;              ///< the latest begin or end
  std::int64_t last_command_end_ns = missing;  ///< the latest end of a command
  bool marks_omissions = false;  ///< whether there is hidden work or an unrecorded stretch

  [[nodiscard]] bool touches(const Window& window) const {
    return first_ns < window.to_ns && last_ns >= window.from_ns;
  }
  void add(const Command& command) {
    if (command.status == Status::timed) [[likely]] {
      first_ns = std::min(first_ns, command.start_ns);
      last_command_end_ns = std::max(last_command_end_ns, command.end_ns);
      last_ns = std::max(last_ns, command.end_ns);
    } else {
      first_ns = std::min(first_ns, command.call_begin_ns);
      last_ns = std::max(last_ns, command.call_begin_ns);
    }
  }
  void add(const Span& span) {
    first_ns = std::min(first_ns, span.begin_ns);
    if (span.status == Status::unfinished) [[unlikely]] {
      last_ns = std::max(last_ns, span.begin_ns);
    } else {
      last_ns = std::max(last_ns, span.end_ns);
    }
  }
  void merge(const Extent& other);

  bool operator==(const Extent&) const = default;
};

}  // namespace kernlap::model
