// What a thread writes into its ring. Every record starts with a Header, and is a whole number of
// 8-byte words. Times are ticks of the Control's tick source, unless their name ends in _ns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kernlap::record {

/// Names a definition of this process (definitions.hpp). 0 is none.
using Id = std::uint32_t;

enum class Type : std::uint8_t {
  wrap = 1,  ///< a Header alone: the next record is at the start of the ring
  thread_begin,
  thread_name,
  thread_end,
  gap,
  enqueue,
  completions,
  call,
  zone_begin,
  zone_end,
  range_begin,
  range_end,
  instant,
  counter,
  interval,
  issue,
  activity,
  instant_with_value,
};

struct Header {
  Type type;
  std::uint8_t words;
  std::uint16_t detail;  ///< each type says what it means
  Id id;                 ///< likewise
};
inline constexpr std::size_t word_bytes = 8;
inline constexpr std::size_t max_record_bytes = 255 * word_bytes;

constexpr Header header(Type type, std::size_t bytes, Id id = 0, std::uint32_t detail = 0) {
  return {type, static_cast<std::uint8_t>(bytes / word_bytes), static_cast<std::uint16_t>(detail),
          id};
}

/// thread_begin: the ring now belongs to thread `value`; id is its name.
/// thread_name: id is the new name of thread `value`; of this one, if that is 0.
/// thread_end: the thread has ended.
/// gap: records were dropped; only the outermost `detail` zones are known to be open still.
/// zone_end: at tick `value`; id is the token of the zone, which any thread may have begun.
/// instant: at tick `value`; id is its name.
struct Mark {
  Header header;
  std::int64_t value;
};

/// A zone's token pairs its end with its beginning. Each thread takes tokens in blocks of this
/// many, in rising order, so that one comes again only after billions of others.
inline constexpr std::uint32_t token_block = 1024;
constexpr bool starts_token_block(std::uint32_t token) {
  return token % token_block == 0;
}
/// The token of a zone that was not recorded. An end with this token ends nothing, and is reported.
inline constexpr std::uint32_t no_zone = 0;
/// Zones nested deeper are timed, but are the parent of none.
inline constexpr std::uint32_t max_zone_depth = 1000;

/// What ends a zone, apart from its own end.
enum class ZoneStyle : std::uint8_t {
  scoped,  ///< by C++ or Python, which always end it; also ends with a manual zone around it
  manual,  ///< by the C interface; also ends with any zone around it
  pushed,  ///< by NVTX, whose domains overlap freely; nothing else ends it
};

/// In the `detail` of a call: it returned an error.
inline constexpr std::uint16_t failed_call = 1;
/// In the `detail` of a counter or a call: its times are on the monotonic clock, and it is no
/// thread's.
inline constexpr std::uint16_t in_nanoseconds = 2;
/// In the `detail` of an interval: it overlaps no other that has this flag, so its time is taken
/// off the self time of the zone around it.
inline constexpr std::uint16_t nested_interval = 4;

/// range_begin (id is its name) and range_end: `value` pairs them, on any two threads.
/// zone_begin: id is its name, `detail` its ZoneStyle, and `value` its token.
/// counter and instant_with_value: id is its name, and `value` holds the bits of a double.
struct Sample {
  Header header;
  std::int64_t tick;
  std::uint64_t value;
};

/// call: a wait or a build. id is its Operation.
/// interval: a range that was measured whole, inside the open zones; id is its name.
struct Interval {
  Header header;
  std::int64_t begin;
  std::int64_t end;
};

/// A host call that put a command on a queue. id is its Operation, and `detail` holds the flags.
/// The record ends after the sizes in use: a transfer's bytes, or for each dimension of a kernel
/// the work-items in all and those in a group.
struct Enqueue {
  static constexpr std::uint16_t refused = 1;  ///< no Completion follows
  static constexpr std::uint16_t blocking = 2;

  Header header;
  Id queue;
  std::uint32_t sequence;  ///< counts the queue's commands, and may wrap
  std::int64_t begin;
  std::int64_t end;
  std::array<std::uint64_t, 6> sizes;
};

/// The device's own stamps, on its own clock. A stamp that the driver would not give is 0.
struct Stamps {
  std::uint64_t queued_ns;
  std::uint64_t submit_ns;
  std::uint64_t start_ns;
  std::uint64_t end_ns;

  bool operator==(const Stamps&) const = default;
};

struct Completion {
  Id queue;
  std::uint32_t sequence;
  Stamps stamps;
};

/// Commands that had ended by tick `observed`. Each one's Enqueue was committed before, maybe to
/// another ring. Bit n of id says that entry n ended in an error. The record ends after the
/// entries in use.
struct Completions {
  Header header;
  std::int64_t observed;
  std::int64_t spent;  ///< ticks that fetching stamps has cost the program's thread
  std::array<Completion, 32> entries;
};

/// For a back end that reports its commands by itself: a host call that issued some. id is its
/// Operation, and `detail` holds the flags.
struct Issue {
  static constexpr std::uint16_t refused = 1;
  static constexpr std::uint16_t certain = 2;  ///< exactly one kernel follows
  static constexpr std::uint16_t several = 4;
  static constexpr std::uint16_t blocking = 8;  ///< the call returned only once its copy had ended
  /// The call blocked if its copy turns out to go from the device to pageable memory.
  static constexpr std::uint16_t blocks_if_pageable = 16;

  Header header;
  std::uint64_t correlation;
  std::int64_t begin;
  std::int64_t end;
};

/// One such command. id is its Operation. Its stamps are on the monotonic clock, and its sizes are
/// an Enqueue's.
struct Activity {
  static constexpr std::uint16_t at_exit = 1;  ///< in `detail`: without stamps, it had not ended

  Header header;
  Id queue;
  std::uint32_t correlation;
  Stamps stamps;
  std::array<std::uint64_t, 6> sizes;
};

static_assert(sizeof(Issue) == 32 && sizeof(Activity) == 96);
static_assert(sizeof(Header) == 8 && sizeof(Mark) == 16 && sizeof(Sample) == 24);
static_assert(sizeof(Interval) == 24 && sizeof(Enqueue) == 80 && sizeof(Completion) == 40);
static_assert(sizeof(Completions) <= max_record_bytes);

}  // namespace kernlap::record
