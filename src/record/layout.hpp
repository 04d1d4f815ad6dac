// The memory that a process shares with its collectors.
//
//   the session's folder      a segment: one process image's blocks, end to end
//   +-----------------+       +----------+-------------+--------+--------+-------------+--
//   | control         |       | Identity | definitions |  ring  |  ring  | definitions | ...
//   | 5c1f...e2.rings | ----> +----------+-------------+--------+--------+-------------+--
//   | 09b7...41.rings |       Each starts with a Block, and is a whole number of pages.
//   +-----------------+
//
// A ring has one writer, the thread that owns it, and up to two readers: `kernlap run`, and a
// collector inside the process. No lock is shared. The process holds a file lock on its segment
// and `kernlap run` one on the control file, only so that each can tell that the other has ended.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kernlap::record {

/// Changes with any layout in this folder. Processes and collectors of two versions do not meet.
inline constexpr std::uint32_t layout_version = 4;

inline constexpr const char* session_variable = "KERNLAP_SESSION";
inline constexpr std::string_view control_file = "/control";
inline constexpr std::string_view segment_suffix = ".rings";

enum ReaderSlot : std::uint32_t { parent_reader, local_reader, reader_count };

enum class BlockType : std::uint32_t { identity = 1, definitions, ring };

inline constexpr std::size_t max_block_bytes = std::size_t{4} << 20;

/// A position counts the bytes ever written to the block; in a ring, it wraps by the capacity.
struct alignas(64) Block {
  struct alignas(64) Cursor {
    std::atomic<std::uint64_t> tail;  ///< written by its reader: all before it has been read
    std::int64_t first_thread;        ///< the ring's owner when that reader attached
  };

  // Written by the process. The first two never change.
  BlockType type;
  std::uint32_t bytes;              ///< of the whole block
  std::uint32_t next_bytes;         ///< of the block after it, once that one is counted
  std::atomic<std::uint64_t> head;  ///< all before it is whole

  std::array<Cursor, reader_count> readers;

  std::byte* data() { return reinterpret_cast<std::byte*>(this + 1); }
};
static_assert(sizeof(Block) == 192 && std::atomic<std::uint64_t>::is_always_lock_free);

/// The first block, one page long. Only the process writes it.
struct Identity {
  Block block;
  std::atomic<std::uint32_t> block_count;
  std::int64_t pid;
  std::array<char, 256> name;
};

}  // namespace kernlap::record
