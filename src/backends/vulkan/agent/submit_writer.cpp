#include "backends/vulkan/agent/submit_writer.hpp"

#include <algorithm>

namespace kernlap::vulkan_agent {
namespace {

/// Returns how many of the sizes count. A dispatch has as many dimensions as it uses, and none if
/// its size is known only to the device.
std::size_t fill_sizes(const Command& command, record::Sizes& sizes) {
  const CommandKind& kind = *command.kind;
  if (!kind.is_kernel) {
    sizes[0] = command.bytes;
    return 1;
  }
  std::size_t count = 0;
  for (std::size_t dimension = 0; dimension < 3; ++dimension) {
    const std::uint64_t items = std::uint64_t{command.groups[dimension]} * kind.group[dimension];
    sizes[2 * dimension] = items;
    sizes[(2 * dimension) + 1] = kind.group[dimension];
    count = items != 1 || dimension == 0 ? 2 * (dimension + 1) : count;
  }
  return (sizes[0] | sizes[2] | sizes[4]) != 0 ? count : 0;
}

}  // namespace

SubmitWriter::SubmitWriter(Queue& queue, SubmitFunction function, record::Ticks begin,
                           record::Ticks end, bool was_refused)
    : queue_(queue), function_(function), begin_(begin), end_(end), was_refused_(was_refused) {}

SubmitWriter::~SubmitWriter() {
  // A label may stay open on its queue, but the thread's later calls do not lie inside it.
  std::for_each(zones_.rbegin(), zones_.rend(), record::end_zone);
}

record::CallId SubmitWriter::write(const Recording& recording) {
  const std::span<const Command> commands = recording.commands;
  const record::CallId first_id =
      is_recording_ && !commands.empty() ? take_call_ids(commands.size()) : 0;
  std::size_t written = 0;
  if (!was_refused_) {
    for (const LabelEdge& edge : recording.labels) {
      write_commands(commands.subspan(written, edge.commands_before - written), first_id + written);
      written = edge.commands_before;
      follow(edge);
    }
    warn_about(recording);
  }
  write_commands(commands.subspan(written), first_id + written);
  return first_id;
}

void SubmitWriter::write_commands(std::span<const Command> commands, record::CallId first_id) {
  if (!is_recording_ || commands.empty()) {
    return;
  }
  open_zones();
  const std::uint16_t flags = was_refused_ ? record::CallRecord::failed : 0;
  record::CallId id = first_id;
  for (const Command& command : commands) {
    record::Sizes sizes;
    const std::size_t size_count = fill_sizes(command, sizes);
    const std::uint16_t sharing = has_written_a_call_ ? record::CallRecord::shares_call : 0;
    if (record::write_call({.backend = backend,
                            .operation = command.kind->operations[static_cast<int>(function_)],
                            .id = id++,
                            .begin = begin_,
                            .end = end_,
                            .owns = record::OwnedWork::as_described,
                            .flags = static_cast<std::uint16_t>(flags | sharing),
                            .queue = queue_.id,
                            .sizes = {sizes.data(), size_count},
                            .stack = command.stack})) {
      has_written_a_call_ = true;
    } else {
      const std::uint64_t kernels = command.kind->is_kernel ? 1 : 0;
      record::runtime->count_dropped(kernels, 1 - kernels);
    }
  }
}

void SubmitWriter::open_zones() {
  const std::size_t depth =
      std::min<std::size_t>(queue_.open_labels.size(), record::max_zone_depth);
  while (zones_.size() < depth) {
    const std::uint32_t token =
        record::begin_zone(queue_.open_labels[zones_.size()], record::ZoneStyle::scoped);
    if (token == record::no_zone) {
      return;
    }
    zones_.push_back(token);
  }
}

void SubmitWriter::follow(const LabelEdge& edge) {
  std::vector<record::Id>& labels = queue_.open_labels;
  if (edge.name != 0) {
    labels.push_back(edge.name);
    if (is_recording_) {
      open_zones();
    }
  } else if (!labels.empty()) {
    if (zones_.size() == labels.size()) {
      record::end_zone(zones_.back());
      zones_.pop_back();
    }
    labels.pop_back();
  }
}

void SubmitWriter::warn_about(const Recording& recording) {
  Device& device = queue_.device;
  if (!is_recording_) {
    return;
  }
  if (recording.untimed_cause != nullptr) {
    device.warn_untimed(recording.untimed_cause);
  }
  if (recording.has_graphics) {
    record::warn("vulkan_graphics",
                 "The program also draws or traces rays. That work is not timed, so the device "
                 "was busier than this report shows.");
  }
  const auto is_dispatch = [](const Command& command) { return command.kind->is_kernel; };
  if (device.is_cpu && !device.has_had_dispatch &&
      std::ranges::any_of(recording.commands, is_dispatch)) {
    device.has_had_dispatch = true;
    record::warn("first_dispatch_compiles",
                 "The driver of " + device.name +
                     " runs on the CPU, and compiles a pipeline inside its first dispatch. That "
                     "shows in each kernel's total and maximum; the median is the kernel's own.");
  }
}

}  // namespace kernlap::vulkan_agent
