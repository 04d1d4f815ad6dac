// Puts two stamps around each dispatch, copy and fill as the program records it.
#include <span>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

using model::Direction;

/// Passes a command on between its stamps. `describe` takes the CommandBuffer, and gives a Command.
template <auto Function>
void record_timed(auto describe, VkCommandBuffer handle, auto... arguments) {
  CommandBuffer* buffer = find_open_buffer(handle);
  if (buffer == nullptr) [[unlikely]] {
    (device_of(handle).next.*Function)(handle, arguments...);
    return;
  }
  const bool is_timed = capture::without_throwing([&] {
    Command command = describe(*buffer);
    // The place where a command is recorded says more than that of the submit.
    command.stack = buffer->times_commands ? record::take_stack(command.kind->operations[0]) : 0;
    return buffer->begin_command(command);
  });
  (buffer->device->next.*Function)(handle, arguments...);
  if (is_timed) {
    buffer->write_end_stamp();
  }
}

[[gnu::noinline]] const CommandKind* unknown_kernel() {
  static const CommandKind* const kind = kernel_kind({ShaderFacts{}, "(unknown)", "", nullptr});
  return kind;
}

auto dispatch_of(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  return [=](const CommandBuffer& buffer) {
    return Command{.kind = buffer.bound_kernel != nullptr ? buffer.bound_kernel : unknown_kernel(),
                   .groups = {x, y, z}};
  };
}

void install_dispatch_hooks(Functions& hooks) {
  hooks.CmdDispatch = [](VkCommandBuffer handle, auto... groups) {
    record_timed<&Functions::CmdDispatch>(dispatch_of(groups...), handle, groups...);
  };
  hooks.CmdDispatchBase = [](VkCommandBuffer handle, auto base_x, auto base_y, auto base_z,
                             auto... groups) {
    record_timed<&Functions::CmdDispatchBase>(dispatch_of(groups...), handle, base_x, base_y,
                                              base_z, groups...);
  };
  hooks.CmdDispatchIndirect = [](VkCommandBuffer handle, auto... arguments) {
    record_timed<&Functions::CmdDispatchIndirect>(dispatch_of(0, 0, 0), handle, arguments...);
  };
}

/// The kinds of one sort of transfer, which differ in their direction.
class TransferKinds {
 public:
  explicit constexpr TransferKinds(const char* name) : name_(name) {}

  const CommandKind* going(Direction direction) {
    std::atomic<const CommandKind*>& kind = kinds_[static_cast<std::size_t>(direction)];
    if (kind == nullptr) {
      kind = transfer_kind(name_, direction);
    }
    return kind;
  }

 private:
  const char* name_;
  std::array<std::atomic<const CommandKind*>, static_cast<int>(Direction::on_host) + 1> kinds_{};
};

constinit TransferKinds buffer_copies("copy buffer");
constinit TransferKinds buffer_fills("fill buffer");
constinit TransferKinds buffer_updates("update buffer");
constinit TransferKinds image_copies("copy image");
constinit TransferKinds image_blits("blit image");
constinit TransferKinds image_clears("clear image");
constinit TransferKinds buffer_to_image_copies("copy buffer to image");
constinit TransferKinds image_to_buffer_copies("copy image to buffer");

/// Stands for an image at one end of a transfer, which is taken to lie on the device.
constexpr VkBuffer an_image = VK_NULL_HANDLE;

MemoryFacts facts_of(Device& device, VkBuffer buffer) {
  return with_objects(device, [&] {
    const auto found = device.buffers.find(buffer);
    return found != device.buffers.end() ? found->second : MemoryFacts{};
  });
}

auto copy_of(TransferKinds& kinds, VkBuffer from, VkBuffer to, std::uint64_t bytes = 0) {
  return [&kinds, from, to, bytes](const CommandBuffer& buffer) {
    const bool ends_on_host = facts_of(*buffer.device, to).is_on_host;
    Direction direction = ends_on_host ? Direction::to_host : Direction::on_device;
    if (facts_of(*buffer.device, from).is_on_host) {
      direction = ends_on_host ? Direction::on_host : Direction::to_device;
    }
    return Command{.kind = kinds.going(direction), .bytes = bytes};
  };
}

template <class Region>
std::uint64_t bytes_in(const Region* regions, std::uint32_t count) {
  std::uint64_t bytes = 0;
  for (const Region& region : std::span(regions, count)) {
    bytes += region.size;
  }
  return bytes;
}

void install_buffer_hooks(Functions& hooks) {
  hooks.CmdCopyBuffer = [](auto handle, auto from, auto to, auto count, auto regions) {
    record_timed<&Functions::CmdCopyBuffer>(
        copy_of(buffer_copies, from, to, bytes_in(regions, count)), handle, from, to, count,
        regions);
  };
  hooks.CmdCopyBuffer2 = [](auto handle, const VkCopyBufferInfo2* info) {
    const std::uint64_t bytes = bytes_in(info->pRegions, info->regionCount);
    record_timed<&Functions::CmdCopyBuffer2>(
        copy_of(buffer_copies, info->srcBuffer, info->dstBuffer, bytes), handle, info);
  };
  hooks.CmdFillBuffer = [](auto handle, auto to, auto offset, auto size, auto value) {
    const auto describe = [&](const CommandBuffer& buffer) {
      const MemoryFacts filled = facts_of(*buffer.device, to);
      const VkDeviceSize whole_words = (filled.bytes - std::min(offset, filled.bytes)) / 4;
      return Command{
          .kind = buffer_fills.going(filled.is_on_host ? Direction::on_host : Direction::on_device),
          .bytes = size == VK_WHOLE_SIZE ? 4 * whole_words : size};
    };
    record_timed<&Functions::CmdFillBuffer>(describe, handle, to, offset, size, value);
  };
  hooks.CmdUpdateBuffer = [](auto handle, auto to, auto offset, auto size, auto data) {
    const auto describe = [&](const CommandBuffer& /*buffer*/) {
      return Command{.kind = buffer_updates.going(Direction::to_device), .bytes = size};
    };
    record_timed<&Functions::CmdUpdateBuffer>(describe, handle, to, offset, size, data);
  };
}

template <auto Function, TransferKinds& Kinds>
constexpr auto between_images = [](VkCommandBuffer handle, auto... arguments) {
  record_timed<Function>(copy_of(Kinds, an_image, an_image), handle, arguments...);
};

void install_image_hooks(Functions& hooks) {
  hooks.CmdCopyImage = between_images<&Functions::CmdCopyImage, image_copies>;
  hooks.CmdCopyImage2 = between_images<&Functions::CmdCopyImage2, image_copies>;
  hooks.CmdBlitImage = between_images<&Functions::CmdBlitImage, image_blits>;
  hooks.CmdBlitImage2 = between_images<&Functions::CmdBlitImage2, image_blits>;
  hooks.CmdClearColorImage = between_images<&Functions::CmdClearColorImage, image_clears>;
  hooks.CmdCopyBufferToImage = [](auto handle, VkBuffer from, auto... rest) {
    record_timed<&Functions::CmdCopyBufferToImage>(copy_of(buffer_to_image_copies, from, an_image),
                                                   handle, from, rest...);
  };
  hooks.CmdCopyBufferToImage2 = [](auto handle, auto info) {
    record_timed<&Functions::CmdCopyBufferToImage2>(
        copy_of(buffer_to_image_copies, info->srcBuffer, an_image), handle, info);
  };
  hooks.CmdCopyImageToBuffer = [](auto handle, auto image, auto layout, VkBuffer to, auto... rest) {
    record_timed<&Functions::CmdCopyImageToBuffer>(copy_of(image_to_buffer_copies, an_image, to),
                                                   handle, image, layout, to, rest...);
  };
  hooks.CmdCopyImageToBuffer2 = [](auto handle, auto info) {
    record_timed<&Functions::CmdCopyImageToBuffer2>(
        copy_of(image_to_buffer_copies, an_image, info->dstBuffer), handle, info);
  };
}

template <class Barrier>
void note_barriers(CommandBuffer& buffer, const Barrier* barriers, std::uint32_t count) {
  for (const Barrier& barrier : std::span(barriers, count)) {
    buffer.note_barrier(barrier.srcStageMask, barrier.dstStageMask);
  }
}

void install_barrier_hooks(Functions& hooks) {
  hooks.CmdPipelineBarrier = [](VkCommandBuffer handle, VkPipelineStageFlags earlier,
                                VkPipelineStageFlags later, auto... rest) {
    CommandBuffer* buffer = find_open_buffer(handle);
    if (buffer != nullptr) {
      buffer->note_barrier(earlier, later);
    }
    device_of(handle, buffer).next.CmdPipelineBarrier(handle, earlier, later, rest...);
  };
  hooks.CmdPipelineBarrier2 = [](VkCommandBuffer handle, const VkDependencyInfo* info) {
    CommandBuffer* buffer = find_open_buffer(handle);
    if (buffer != nullptr) {
      note_barriers(*buffer, info->pMemoryBarriers, info->memoryBarrierCount);
      note_barriers(*buffer, info->pBufferMemoryBarriers, info->bufferMemoryBarrierCount);
      note_barriers(*buffer, info->pImageMemoryBarriers, info->imageMemoryBarrierCount);
    }
    device_of(handle, buffer).next.CmdPipelineBarrier2(handle, info);
  };
}

}  // namespace

void install_command_hooks(Functions& hooks) {
  install_barrier_hooks(hooks);
  install_dispatch_hooks(hooks);
  install_buffer_hooks(hooks);
  install_image_hooks(hooks);
}

}  // namespace kernlap::vulkan_agent
