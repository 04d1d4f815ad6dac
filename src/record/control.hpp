// What a collector shares with all the processes that it records: counters, pauses and a doorbell.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "record/ticks.hpp"

namespace kernlap::record {

/// Which calls get a stack.
enum class StackMode : std::uint32_t { off, sampled, all };

/// What one collector shares with all the processes that it records. It starts as zeros.
struct Control {
  // The bits of `losses`.
  static constexpr std::uint32_t no_shared_memory = 1;  ///< for a ring, or for definitions
  static constexpr std::uint32_t too_many_definitions = 2;
  static constexpr std::uint32_t too_many_stacks = 4;

  // Written by the collector before any process starts.
  std::uint32_t version;
  base::TickSource tick_source;
  std::int64_t collector_pid;
  StackMode stacks;

  // Written by the collector.
  std::atomic<std::int64_t> program_pid;
  std::atomic<std::uint32_t> heartbeat;  ///< changes while it makes headway
  std::atomic<std::uint32_t> passes;     ///< how often it has gone through all the rings it knows
  std::atomic<std::uint32_t> has_ended;
  std::atomic<std::uint64_t> switches_read;

  // Written by everyone.
  alignas(64) std::atomic<std::uint32_t> doorbell;  ///< the collector sleeps while this is 0
  std::atomic<std::uint32_t> segment_count;
  std::atomic<std::uint32_t> losses;  ///< why some process could not record all it saw
  std::atomic<std::uint64_t> dropped_kernels;
  std::atomic<std::uint64_t> dropped_others;
  std::atomic<std::int64_t> stalled_ns;  ///< time that programs waited for room in a ring

  /// Pauses and resumptions so far; odd while paused. The tick of switch n is stored in entry n,
  /// wrapped, just after it is counted, and the collector clears it.
  std::atomic<std::uint64_t> switches;
  std::array<std::atomic<Ticks>, 4096> switch_ticks;

  void wake_collector();
  /// Does nothing if the recording is in that state already.
  void set_paused(bool paused);
};

/// The control file of a session, or nothing if there is none of this version.
base::Mapping map_control(const std::string& session);
/// Whether the session's collector is known to have ended or been killed. A process that cannot
/// reach the folder cannot tell, and gets false.
bool collector_is_gone(const std::string& session);
/// The name of the session's base::Mailbox, for processes that cannot reach its folder.
std::string mailbox_name(const std::string& session);

/// Lets a writer wait for a collector that is busy, but not for one that has stopped, nor for one
/// that goes round without reading what the writer waits for.
class BackOff {
 public:
  /// Wakes the collector and sleeps, the longer the more attempts have gone before. `read_so_far`
  /// is how far the collector has come with the writer's own data. False once there has been no
  /// hope for half a second, and from then on until there is.
  bool wait_for(Control& control, std::uint64_t read_so_far, int attempt);

 private:
  std::uint32_t heartbeat_ = 0;
  std::int64_t heartbeat_seen_ns_ = 0;
  std::uint64_t read_so_far_ = 0;
  std::int64_t read_seen_ns_ = 0;
  std::uint32_t passes_when_read_ = 0;
};

}  // namespace kernlap::record
