// The layout of what a thread writes into its ring. Every record starts with a Header, and is a
// whole number of 8-byte words. Agents do not fill these in by hand: they use the functions of
// writer.hpp for what happens on the host, and those of calls_and_work.hpp for an API.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "model/event.hpp"
#include "record/ticks.hpp"

namespace kernlap::record {

/// Names a definition of this process (definitions.hpp). 0 is none.
using Id = std::uint32_t;
using model::CallId;

/// Each type names its layout, and says what the header's `id` and `detail` mean.
enum class Type : std::uint8_t {
  wrap = 1,  ///< a Header alone: the next record is at the start of the ring

  thread_begin,  ///< ThreadRecord: the ring now belongs to this thread; id is its name
  thread_name,   ///< ThreadRecord: id is the new name of the thread; a tid of 0 is the ring's own
  thread_end,    ///< ThreadRecord: the ring's thread has ended

  /// TickRecord: records were dropped before this tick, and only the outermost `detail` zones are
  /// known to be open still.
  gap,
  zone_end,  ///< TickRecord: id is the token of the zone, which any thread may have begun
  instant,   ///< TickRecord: id is its name

  zone_begin,          ///< ValueRecord: id is its name, detail its ZoneStyle, the value its token
  range_begin,         ///< ValueRecord: id is its name, and the value pairs it with its end
  range_end,           ///< ValueRecord: it may come from another thread than the beginning
  counter,             ///< ValueRecord: id is its name, and the value has the bits of a double
  instant_with_value,  ///< ValueRecord: like a counter

  range,  ///< RangeRecord: id is its name; it may overlap its thread's other ranges
  /// RangeRecord: a range that its thread spent. Its time is taken off the zone around it, unless a
  /// zone or another such range began or ended within it.
  stage,

  call,        ///< CallRecord
  work,        ///< WorkRecord
  dependency,  ///< DependencyRecord

  driver_build,    ///< DriverRecord: id is its Operation
  driver_counter,  ///< DriverRecord: id is its name
};

struct Header {
  Type type;
  std::uint8_t words;
  std::uint16_t detail;
  Id id;
};
inline constexpr std::size_t word_bytes = 8;
inline constexpr std::size_t max_record_bytes = 255 * word_bytes;

constexpr Header header(Type type, std::size_t bytes, Id id = 0, std::uint32_t detail = 0) {
  return {type, static_cast<std::uint8_t>(bytes / word_bytes), static_cast<std::uint16_t>(detail),
          id};
}

// What happens on the host.

struct ThreadRecord {
  Header header;
  std::int64_t tid;
};

struct TickRecord {
  Header header;
  Ticks tick;
};

struct ValueRecord {
  Header header;
  Ticks tick;
  std::uint64_t value;
};

/// A range that was measured whole, inside the zones that are open when it is written.
struct RangeRecord {
  Header header;
  Ticks begin;
  Ticks end;
};

/// Something that a driver did or measured by itself. It belongs to no thread of the program, and
/// its times are on the monotonic clock.
struct DriverRecord {
  Header header;
  std::int64_t begin_ns;
  std::int64_t end_ns;
  double value;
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
  pushed,  ///< by an annotation library whose domains overlap freely; nothing else ends it
};

// Calls and their work. calls_and_work.hpp explains the fields.

/// A transfer has one size, its bytes. A kernel has two for each dimension: the work-items in all,
/// and those in a group.
inline constexpr std::size_t max_sizes = 6;
using Sizes = std::array<std::uint64_t, max_sizes>;

/// The work that a call owns, as far as its agent knows when the call returns.
enum class OwnedWork : std::uint8_t {
  none,  ///< the call is a wait, a build, or another call such as an allocation
  /// Exactly one piece, whose operation, queue and sizes are the call's. The call must be written
  /// before its work can be.
  as_described,
  one_kernel,   ///< exactly one kernel, which describes itself
  usually_one,  ///< work that describes itself: mostly one piece, but maybe none or a few
  any_number,   ///< work that describes itself, and may come long after the first piece: a graph's
};

/// The low byte of `detail` is an OwnedWork, and the high one holds the flags. id is the Operation.
/// The record's sizes follow it, up to max_sizes of them. A call of model::Kind::call has at most
/// one: the bytes that it took, in two's complement.
struct CallRecord {
  static constexpr std::uint16_t owned_work_mask = 0xff;
  /// The call returned an error, so it owns no work.
  static constexpr std::uint16_t failed = 1 << 8;
  /// The call returned only once its work had ended.
  static constexpr std::uint16_t blocking = 1 << 9;
  /// The call blocked if its work turns out to be a copy from the device to pageable memory.
  static constexpr std::uint16_t blocks_if_pageable = 1 << 10;
  /// One call of the program gave several pieces of described work, each with a record of its own.
  /// All but the first have this flag, so that the call's time counts once.
  static constexpr std::uint16_t shares_call = 1 << 11;

  Header header;
  Id backend;
  Id queue;
  Id stack;
  Id device;  ///< only of a call of model::Kind::call
  CallId id;
  Ticks begin;
  Ticks end;
};

/// What the driver says of the times of some work. A stamp that it would not give is 0.
struct Stamps {
  std::uint64_t queued_ns;
  std::uint64_t submit_ns;
  std::uint64_t start_ns;
  std::uint64_t end_ns;

  bool operator==(const Stamps&) const = default;
};

/// One kernel or transfer.
struct WorkPiece {
  CallId call;
  Stamps stamps;
};

/// Pieces of work that are alike but for their calls and stamps. The low byte of `detail` counts
/// the sizes, and the high one holds the flags. id is the Operation. The sizes follow the record,
/// and the pieces follow them.
struct WorkRecord {
  static constexpr std::uint16_t size_count_mask = 0xff;
  /// The stamps are on the device's own clock. Without this flag they are on the monotonic one.
  static constexpr std::uint16_t device_clock = 1 << 8;
  /// Each piece has the operation, queue and sizes of its call (OwnedWork::as_described).
  static constexpr std::uint16_t described_by_call = 1 << 9;
  /// The process is ending, so a piece without stamps had not ended.
  static constexpr std::uint16_t at_exit = 1 << 10;
  static constexpr std::size_t max_pieces = 32;

  Header header;
  Id backend;
  Id queue;
  Ticks observed;               ///< every piece had ended by then
  std::uint32_t failed_pieces;  ///< bit n is set if piece n ended in an error
  std::uint32_t spent_ticks;    ///< what fetching the stamps has cost the program's thread
};

/// `detail` is a model::DependencyKind, and id is the Backend.
struct DependencyRecord {
  Header header;
  Ticks tick;  ///< when the waiter's call returned
  CallId waiter;
  CallId awaited;
};

static_assert(sizeof(Header) == 8 && sizeof(ThreadRecord) == 16 && sizeof(TickRecord) == 16);
static_assert(sizeof(ValueRecord) == 24 && sizeof(RangeRecord) == 24 && sizeof(DriverRecord) == 32);
static_assert(sizeof(CallRecord) == 48 && sizeof(WorkRecord) == 32 && sizeof(WorkPiece) == 40);
static_assert(sizeof(DependencyRecord) == 32);
static_assert(sizeof(WorkRecord) + sizeof(Sizes) + (WorkRecord::max_pieces * sizeof(WorkPiece)) <=
              max_record_bytes);

}  // namespace kernlap::record
