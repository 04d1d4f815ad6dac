// What a command buffer holds, and the stamps that the layer has put around its commands.
//
// A stamp is a query, which must be reset before each write and read before the next. There are two
// ways of doing that, and StampRoute says which a command buffer takes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "backends/vulkan/agent/command_kind.hpp"
#include "backends/vulkan/agent/stamp_store.hpp"
#include "backends/vulkan/marker_interface.hpp"

namespace kernlap::vulkan_agent {

struct Queue;

enum class StampRoute : std::uint8_t {
  none,  ///< the commands are only counted
  /// The host resets the queries at each submit, and asks the driver for their values. The device
  /// does nothing but write them, so this route is taken wherever it works.
  host,
  /// The command buffer resets the queries, and the device copies their values to mapped memory.
  /// It is for a buffer that may be pending twice, and for a driver that cannot take the other.
  copy,
};

/// Counts the stamps of a Recording: block_stamps for each of its segments.
using StampIndex = std::uint32_t;
inline constexpr StampIndex no_stamp = ~StampIndex{0};

struct Command {
  const CommandKind* kind;
  StampIndex start = no_stamp;  ///< the end is the next one
  record::Id stack = 0;
  std::array<std::uint32_t, 3> groups{};  ///< of a dispatch; all 0 if it is indirect
  /// The end stamp of a command that a barrier makes this one wait for.
  StampIndex not_before = no_stamp;
  std::uint64_t bytes = 0;  ///< of a transfer; 0 where unknown
};

/// The beginning or the end of a debug label.
struct LabelEdge {
  std::size_t commands_before;
  record::Id name;  ///< 0 for an end
};

struct PlacedMarker {
  StampIndex stamp;
  std::shared_ptr<vulkan::MarkerState> state;
};

/// A block of queries, as one stretch of the command buffer uses it.
struct Segment {
  QueryBlock queries;
  std::uint32_t used = 0;
  StampRoute route = StampRoute::none;
  bool is_borrowed = false;  ///< from a secondary command buffer
  /// Its stamps cannot be had: they are overwritten, or there was no memory to copy them to.
  bool is_lost = false;
  MemoryBlock copy;  ///< set once the command buffer itself copies the stamps

  [[nodiscard]] bool awaits_copy() const {
    return route == StampRoute::copy && !is_lost && copy.stamps == nullptr;
  }
};

/// It lives until its command buffer is recorded anew or freed, and its stamps have all been read.
struct Recording {
  explicit Recording(StampStore& lender) : store(lender) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { clear(); }

  void clear();
  [[nodiscard]] bool is_empty() const {
    return commands.empty() && labels.empty() && markers.empty() && !has_graphics;
  }

  StampStore& store;
  // These include what its secondary command buffers hold.
  std::vector<Command> commands;
  std::vector<LabelEdge> labels;
  std::vector<PlacedMarker> markers;
  std::vector<Segment> segments;
  std::vector<std::shared_ptr<Recording>> secondaries;
  bool has_graphics = false;
  bool is_simultaneous = false;  ///< it may be submitted while it is pending
  /// Why some of its commands have no stamps, for the warning that its submit gives.
  const char* untimed_cause = nullptr;

  // Device::pending_lock guards these.
  std::uint32_t pending_count = 0;
  Queue* pending_queue = nullptr;
  /// How often it was submitted to one queue while it was pending on another.
  std::uint64_t clashes = 0;
};

/// Fills the Recording of one command buffer. Vulkan lets only one thread at a time use that. Where
/// a function throws for want of memory, the Recording stays whole and lacks the command.
struct CommandBuffer {
  /// Starts a new Recording.
  void begin(VkCommandBufferUsageFlags usage);
  void end() { copy_stamps(); }

  /// Lists a command that the caller is about to record, and writes the stamp of its start.
  /// Returns whether it did, and the caller must then call write_end_stamp() after the command.
  bool begin_command(const Command& command);
  void write_end_stamp();
  /// A barrier need not hold back a stamp at the top of the pipeline, so a command behind it may
  /// get a start from before the wait. This notes what is needed to mend that.
  void note_barrier(VkPipelineStageFlags2 earlier, VkPipelineStageFlags2 later);
  /// Returns null, or else why no marker can stand here.
  const char* place_marker(const std::shared_ptr<vulkan::MarkerState>& state);

  /// Whether running the secondary command buffer would overwrite stamps that were not copied yet.
  [[nodiscard]] bool would_overwrite(const Recording& secondary) const;
  /// Records the copying of all stamps so far, if this command buffer can do that itself.
  void copy_stamps();
  void add_secondary(const std::shared_ptr<Recording>& secondary);
  /// Nothing may stand between a suspended render pass and its resumption, not even a copy.
  void before_suspending_pass();

  Device* device = nullptr;  ///< null unless the command buffer exists
  VkCommandBuffer handle = VK_NULL_HANDLE;
  std::uint32_t family = 0;
  bool is_protected = false;
  bool is_primary = true;

  std::shared_ptr<Recording> recording;
  const CommandKind* bound_kernel = nullptr;
  bool is_being_recorded = false;
  bool is_in_render_pass = false;

  StampRoute route = StampRoute::none;
  const char* no_route_cause = nullptr;
  bool times_commands = false;
  /// The next stamp, and how many are left in its segment.
  StampIndex next_stamp = 0;
  std::uint32_t stamps_left = 0;

  /// The end stamp of the latest timed command, and its stage, which is 0 if there is none.
  StampIndex last_end = no_stamp;
  VkPipelineStageFlags2 last_stage = 0;
  /// The end stamp that the latest barriers wait for, and the stages that they hold back.
  StampIndex awaited_end = no_stamp;
  VkPipelineStageFlags2 held_stages = 0;

 private:
  void choose_route();
  bool open_segment();
  void write_stamp(VkPipelineStageFlagBits stage);
};

/// Records a copy of the segment's stamps into a command buffer, which ends with finish_copies().
void record_copy(const Device& device, VkCommandBuffer commands, const Segment& segment,
                 const MemoryBlock& destination);
void finish_copies(const Device& device, VkCommandBuffer commands);

}  // namespace kernlap::vulkan_agent
