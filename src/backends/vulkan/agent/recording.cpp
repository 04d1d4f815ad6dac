#include "backends/vulkan/agent/recording.hpp"

#include <algorithm>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

bool is_same_block(const Segment& first, const Segment& second) {
  return first.queries.pool == second.queries.pool && first.queries.first == second.queries.first;
}

StampIndex moved_by(StampIndex stamp, std::size_t segments) {
  return stamp == no_stamp ? no_stamp : stamp + static_cast<StampIndex>(segments * block_stamps);
}

}  // namespace

void Recording::clear() {
  for (const Segment& segment : segments) {
    if (!segment.is_borrowed) {
      store.give_back(segment.queries);
    }
    if (segment.copy.stamps != nullptr) {
      store.give_back(segment.copy);
    }
  }
  commands.clear();
  labels.clear();
  markers.clear();
  segments.clear();
  secondaries.clear();
  has_graphics = false;
  untimed_cause = nullptr;
}

void CommandBuffer::begin(VkCommandBufferUsageFlags usage) {
  if (recording != nullptr && recording.use_count() == 1) {
    recording->clear();
  } else {
    recording.reset();
    recording = std::make_shared<Recording>(device->stamps);
  }
  recording->is_simultaneous =
      (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0 &&
      !(is_primary && (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT));
  is_in_render_pass =
      !is_primary && (usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0;
  bound_kernel = nullptr;
  last_stage = 0;
  held_stages = 0;
  stamps_left = 0;
  choose_route();
  times_commands = route != StampRoute::none && record::is_recording();
  is_being_recorded = true;
}

void CommandBuffer::choose_route() {
  const VkQueueFamilyProperties& properties = device->families[family];
  const bool can_copy =
      (properties.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
  route = StampRoute::none;
  no_route_cause = nullptr;
  if (properties.timestampValidBits == 0) {
    no_route_cause = "the queue has no timestamps";
  } else if (is_protected) {
    no_route_cause = "a protected command buffer may hold no stamps";
  } else if (device->is_group) {
    no_route_cause = "the device is a group of several, each with its own clock";
  } else if (device->can_take_host_route && !recording->is_simultaneous) {
    route = StampRoute::host;
  } else if (can_copy) {
    route = StampRoute::copy;
  } else {
    no_route_cause = recording->is_simultaneous
                         ? "a transfer queue cannot save the stamps of a command buffer that is "
                           "made for simultaneous use"
                         : "a transfer queue cannot reset its stamps, and hostQueryReset could not "
                           "be turned on";
  }
}

bool CommandBuffer::open_segment() {
  std::vector<Segment>& segments = recording->segments;
  if (segments.size() == segments.capacity()) {
    segments.reserve((2 * segments.size()) + 1);
  }
  const std::optional<QueryBlock> block = device->stamps.take_queries();
  if (!block) {
    // Asking again for every command would only slow the program down.
    times_commands = false;
    no_route_cause = "the driver would not make a query pool for their stamps";
    return false;
  }
  next_stamp = moved_by(0, segments.size());
  stamps_left = block_stamps;
  segments.push_back({.queries = *block, .route = route});
  if (route == StampRoute::copy) {
    device->next.CmdResetQueryPool(handle, block->pool, block->first, block_stamps);
  }
  return true;
}

void CommandBuffer::write_stamp(VkPipelineStageFlagBits stage) {
  Segment& segment = recording->segments[next_stamp / block_stamps];
  ++next_stamp;
  --stamps_left;
  device->next.CmdWriteTimestamp(handle, stage, segment.queries.pool,
                                 segment.queries.first + segment.used++);
}

bool CommandBuffer::begin_command(const Command& command) {
  // A copy of the whole would load in wide pieces what was just stored in narrow ones, and stall.
  Command& listed = recording->commands.emplace_back();
  listed.kind = command.kind;
  listed.stack = command.stack;
  listed.groups[0] = command.groups[0];
  listed.groups[1] = command.groups[1];
  listed.groups[2] = command.groups[2];
  listed.bytes = command.bytes;
  if (!times_commands || is_in_render_pass || (stamps_left < 2 && !open_segment())) [[unlikely]] {
    const char* other_cause = is_in_render_pass
                                  ? "they stand inside a render pass"
                                  : "their command buffer was filled before the recording began";
    recording->untimed_cause = no_route_cause != nullptr ? no_route_cause : other_cause;
    return false;
  }
  listed.start = next_stamp;
  last_end = next_stamp + 1;
  last_stage = command.kind->is_kernel ? VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT
                                       : VK_PIPELINE_STAGE_2_TRANSFER_BIT;
  listed.not_before = (held_stages & last_stage) != 0 ? awaited_end : no_stamp;
  // A stamp at a later stage would wait for the earlier commands, and so hide any overlap.
  write_stamp(VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
  return true;
}

void CommandBuffer::write_end_stamp() {
  // Lavapipe has finished a dispatch before it looks at the next command. A stamp at any later
  // stage than the first would only make it wake its rasterising threads, which slows the program.
  const bool has_ended =
      device->is_lavapipe && last_stage == VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
  write_stamp(has_ended ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

void CommandBuffer::note_barrier(VkPipelineStageFlags2 earlier, VkPipelineStageFlags2 later) {
  constexpr VkPipelineStageFlags2 all_stages = ~VkPipelineStageFlags2{0};
  if ((earlier & (VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT)) !=
      0) {
    earlier = all_stages;
  }
  if ((earlier & last_stage) == 0) {
    return;
  }
  if ((later & (VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT)) != 0) {
    later = all_stages;
  } else if ((later & VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT) != 0) {
    later |= VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
  }
  held_stages = awaited_end == last_end ? held_stages | later : later;
  awaited_end = last_end;
}

const char* CommandBuffer::place_marker(const std::shared_ptr<vulkan::MarkerState>& state) {
  if (route == StampRoute::none) {
    return no_route_cause;
  }
  if (is_in_render_pass) {
    return "it is inside a render pass";
  }
  if (stamps_left == 0 && !open_segment()) {
    return "the driver would not make a query pool";
  }
  recording->markers.push_back({next_stamp, state});
  write_stamp(VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
  return nullptr;
}

bool CommandBuffer::would_overwrite(const Recording& secondary) const {
  // Only a buffer for simultaneous use may run twice.
  return secondary.is_simultaneous &&
         std::ranges::any_of(secondary.segments, [&](const Segment& theirs) {
           return std::ranges::any_of(recording->segments, [&](const Segment& ours) {
             return ours.awaits_copy() && is_same_block(ours, theirs);
           });
         });
}

void CommandBuffer::copy_stamps() {
  // A secondary buffer leaves it to its primary. One that may be pending twice needs a new place
  // for each submit, so a Trailer does it.
  if (!is_primary || recording->is_simultaneous) {
    return;
  }
  bool has_copied = false;
  for (Segment& segment : recording->segments) {
    if (!segment.awaits_copy()) {
      continue;
    }
    segment.is_lost = true;
    if (const std::optional<MemoryBlock> block = device->stamps.take_memory()) {
      segment.is_lost = false;
      segment.copy = *block;
      record_copy(*device, handle, segment, *block);
      has_copied = true;
    }
  }
  stamps_left = 0;
  if (has_copied) {
    finish_copies(*device, handle);
  }
}

void CommandBuffer::add_secondary(const std::shared_ptr<Recording>& secondary) {
  Recording& own = *recording;
  for (Segment& ours : own.segments) {
    const auto is_ours = [&](const Segment& theirs) { return is_same_block(ours, theirs); };
    if (ours.is_borrowed && ours.awaits_copy() &&
        std::ranges::any_of(secondary->segments, is_ours)) {
      ours.is_lost = true;
      own.untimed_cause =
          "a secondary command buffer runs twice in one that may itself be pending twice";
    }
  }
  own.secondaries.push_back(secondary);
  own.secondaries.insert(own.secondaries.end(), secondary->secondaries.begin(),
                         secondary->secondaries.end());
  const std::size_t segments_before = own.segments.size();
  for (Segment segment : secondary->segments) {
    segment.is_borrowed = true;
    own.segments.push_back(segment);
  }
  for (const LabelEdge& edge : secondary->labels) {
    own.labels.push_back({own.commands.size() + edge.commands_before, edge.name});
  }
  for (Command command : secondary->commands) {
    command.start = moved_by(command.start, segments_before);
    command.not_before = moved_by(command.not_before, segments_before);
    own.commands.push_back(command);
  }
  for (const PlacedMarker& marker : secondary->markers) {
    own.markers.push_back({moved_by(marker.stamp, segments_before), marker.state});
  }
  own.has_graphics = own.has_graphics || secondary->has_graphics;
  // Vulkan takes simultaneous use away from a buffer that runs one which lacks it.
  own.is_simultaneous = own.is_simultaneous && secondary->is_simultaneous;
  if (secondary->untimed_cause != nullptr) {
    own.untimed_cause = secondary->untimed_cause;
  }
}

void CommandBuffer::before_suspending_pass() {
  copy_stamps();
  for (Segment& segment : recording->segments) {
    if (is_primary && segment.awaits_copy()) {
      segment.is_lost = true;
      recording->untimed_cause = "a command buffer for simultaneous use suspends a render pass";
    }
  }
  stamps_left = 0;
}

void record_copy(const Device& device, VkCommandBuffer commands, const Segment& segment,
                 const MemoryBlock& destination) {
  // The flag makes the copy, and nothing of the program's, follow the writing of the stamps.
  device.next.CmdCopyQueryPoolResults(
      commands, segment.queries.pool, segment.queries.first, segment.used, destination.buffer,
      destination.offset, sizeof(std::uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

void finish_copies(const Device& device, VkCommandBuffer commands) {
  if (device.is_cpu) {
    return;
  }
  // This only flushes the copies to the host. No work of the device is in its second scope.
  const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  device.next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                 VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0,
                                 nullptr);
}

}  // namespace kernlap::vulkan_agent
