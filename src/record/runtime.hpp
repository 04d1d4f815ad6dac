// The interface of libkernlap_runtime, which owns a process's rings. The library, every agent and
// the Python module reach the same rings through it. Code that records uses writer.hpp instead.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/clock.hpp"
#include "base/library.hpp"
#include "record/definitions.hpp"
#include "record/layout.hpp"

namespace kernlap::record {

struct Control;
class StackTaker;

/// One thread's end of its ring. Only that thread touches it.
struct RingWriter {
  std::byte* cursor;
  std::byte* limit;  ///< up to here, there is room without asking
  std::atomic<std::uint64_t>* head;
  std::uintptr_t origin;  ///< the cursor's address minus its position
  base::TickSource tick_source;
  Id name;                   ///< the user's for the thread, or 0
  std::uint32_t next_token;  ///< for a zone; where it would start a block, there is none left
  /// How many of the open zones are known to be open still: all, unless an end has been lost.
  std::uint32_t intact_depth;
  /// Ends of zones that found no room. They go into the ring before the next record.
  std::uint32_t unsent_count;
  std::array<TickRecord, 32> unsent_ends;
  StackTaker* stack_taker;  ///< the runtime's own; null until the thread needs it
};

/// Asks a back end for the stamps of the commands that have ended. It first waits for those that
/// were enqueued from one tick up to another; only the user's own call may ask for any.
using Flusher = void (*)(Ticks from, Ticks to);

/// No function throws or changes errno, and any thread may call any of them.
struct Runtime {
  /// Bit n is set while Reader n is attached.
  const std::atomic<std::uint32_t>* readers;
  base::TickSource tick_source;
  /// All that the process has ever allocated on devices, as the agents count it.
  std::atomic<std::uint64_t>* allocated_bytes;

  /// This thread's writer. It stays valid while the thread runs.
  RingWriter* (*writer)();
  /// Makes room for a record at the cursor, and may wait briefly for it. False if there is none.
  bool (*make_room)(RingWriter* writer, std::size_t bytes);
  /// Counts records for which there was no room.
  void (*count_dropped)(std::uint64_t kernels, std::uint64_t others);
  /// Equal definitions get the same id, which stays valid in a forked child. 0 if the log is full.
  Id (*define)(DefinitionType type, const void* content, std::size_t bytes);
  /// See take_stack() in calls_and_work.hpp.
  Id (*take_stack)(RingWriter* writer, Id operation);
  /// A number that no other call in this process gets.
  std::uint64_t (*unique_number)();
  void (*set_paused)(bool paused);

  /// Says that the agent of a back end is at work. An agent calls it once, with its back end's
  /// name.
  void (*add_flusher)(const char* backend_name, Flusher flusher);
  /// Whether the agent of the back end with this name has added its flusher.
  bool (*is_captured)(const char* backend_name);
  /// Calls every flusher. False if there is none, so that no back end is captured.
  bool (*flush)(Ticks from, Ticks to);

  /// Attaches the collector inside the process, at the present end of every ring. Null if there is
  /// one already, or no memory.
  Control* (*attach_local)();
  void (*detach_local)();
  /// The blocks of this process's segment, by index; null past the last.
  Block* (*block)(std::uint32_t index);
};

}  // namespace kernlap::record

/// Null if `version` is not the runtime's layout_version. That number is also in this function's
/// name and in the library's, so that a program can bring another release's runtime along.
extern "C" KERNLAP_EXPORT const kernlap::record::Runtime* kernlap_runtime_4(std::uint32_t version);
