#include "model/extent.hpp"

#include <algorithm>

#include "model/kinds.hpp"

namespace kernlap::model {

void Extent::merge(const Extent& other) {
  first_ns = std::min(first_ns, other.first_ns);
  last_ns = std::max(last_ns, other.last_ns);
  last_command_end_ns = std::max(last_command_end_ns, other.last_command_end_ns);
  marks_omissions = marks_omissions || other.marks_omissions;
}

Extent extent_of(const Batch& batch) {
  std::int64_t first_ns = time_limit_ns;
  std::int64_t last_ns = missing;
  std::int64_t last_command_end_ns = missing;
  for (const Command& command : batch.commands) {
    if (command.status == Status::timed) [[likely]] {
      first_ns = std::min(first_ns, command.start_ns);
      last_command_end_ns = std::max(last_command_end_ns, command.end_ns);
    } else {
      first_ns = std::min(first_ns, command.call_begin_ns);
      last_ns = std::max(last_ns, command.call_begin_ns);
    }
  }
  for (const Span& span : batch.spans) {
    first_ns = std::min(first_ns, span.begin_ns);
    last_ns = std::max(last_ns, std::max(span.begin_ns, span.end_ns));
  }
  return {.first_ns = first_ns,
          .last_ns = std::max(last_ns, last_command_end_ns),
          .last_command_end_ns = last_command_end_ns,
          .marks_omissions = std::ranges::any_of(batch.sites, marks_an_omission)};
}

}  // namespace kernlap::model
