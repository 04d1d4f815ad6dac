// How an agent records an API: the host's calls, the work that they put on a device, and what waits
// for what. The collector joins each piece of work with its call, by the call's id.
//
//   const Id backend = define_backend("toy", "lane");    // once, and likewise the Device,
//   const Id queue = define(Queue{...});                 // the Queue and the Operation
//
//   write_call({.backend = backend, .operation = launch, .id = 7, .begin = begin, .end = now(),
//               .owns = OwnedWork::one_kernel, .stack = take_stack(launch)});
//   write_work({.backend = backend, .operation = launch, .queue = queue, .call = 7,
//               .clock = Clock::device, .stamps = {.start_ns = 100, .end_ns = 250}});
//
// The two may come from different threads, and in either order. A call may own no work, or
// thousands of pieces. Work whose call was not seen is kept without the call's times.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "record/writer.hpp"

namespace kernlap::record {

/// A call that the program has made on this thread, and that has returned.
struct Call {
  Id backend = 0;
  Id operation = 0;
  /// Unique within the back end. It may be 0 if nothing names the call. A trace stays small where
  /// the ids of consecutive launches differ by a constant.
  CallId id = 0;
  Ticks begin = no_ticks;
  Ticks end = no_ticks;
  OwnedWork owns = OwnedWork::none;
  std::uint16_t flags = 0;  ///< CallRecord's
  /// Of work that the call describes. A wait for all the earlier work of a queue names that queue,
  /// if it has had any, and then needs no dependency.
  Id queue = 0;
  /// Of work that the call describes, or of its one kernel if that comes without; see max_sizes.
  std::span<const std::uint64_t> sizes;
  Id stack = 0;   ///< from take_stack()
  Id device = 0;  ///< only write_api_call() sets it
};

/// The stack of this thread, for Call::stack. Ask once for each call of the program, on its thread,
/// and outside the time that you measure for it. The result is 0 for a call that is not sampled,
/// which takes a few nanoseconds. Never ask between reserve() and commit().
inline Id take_stack(Id operation) {
  return runtime->take_stack(&this_writer(), operation);
}

enum class Clock : std::uint8_t {
  host,    ///< the monotonic clock
  device,  ///< the device's own, which the collector fits to the host's
};

/// A kernel or a transfer that has ended, and that describes itself.
struct Work {
  Id backend = 0;
  Id operation = 0;
  Id queue = 0;
  CallId call = 0;  ///< 0 if it has none
  Clock clock = Clock::host;
  Stamps stamps{};
  std::span<const std::uint64_t> sizes;  ///< see max_sizes
  bool has_failed = false;
  bool is_at_exit = false;  ///< without stamps it is then unfinished, and not suspect
};

/// Copies the sizes behind a record, and returns where they end.
inline std::byte* put_sizes(std::byte* place, std::span<const std::uint64_t> sizes) {
  // A loop with a constant bound is unrolled, which is far quicker than a memcpy of so few bytes.
  for (std::size_t index = 0; index < max_sizes && index < sizes.size(); ++index) {
    std::memcpy(place + (index * word_bytes), &sizes[index], word_bytes);
  }
  return place + sizes.size_bytes();
}

constexpr std::size_t call_record_bytes(std::size_t size_count) {
  return sizeof(CallRecord) + (size_count * word_bytes);
}

/// Fills room that was reserved. It is for an agent that must commit the call at a moment of its
/// own choosing; others use write_call().
[[gnu::always_inline]] inline void put_call(std::byte* place, const Call& call) {
  auto* record = reinterpret_cast<CallRecord*>(place);
  record->header = header(Type::call, call_record_bytes(call.sizes.size()), call.operation,
                          static_cast<std::uint16_t>(call.owns) | call.flags);
  record->backend = call.backend;
  record->queue = call.queue;
  record->stack = call.stack;
  record->device = call.device;
  record->id = call.id;
  record->begin = call.begin;
  record->end = call.end;
  put_sizes(place + sizeof(CallRecord), call.sizes);
}

/// False if the ring had no room. Nothing is counted as dropped then, because only the caller knows
/// whether anything is lost: work that describes itself is kept without its call.
[[gnu::always_inline]] inline bool write_call(const Call& call) {
  RingWriter& writer = this_writer();
  const std::size_t bytes = call_record_bytes(call.sizes.size());
  std::byte* place = reserve(writer, bytes);
  if (place == nullptr) [[unlikely]] {
    return false;
  }
  put_call(place, call);
  commit(writer, bytes);
  return true;
}

/// Writes a call that owns no work, which is a wait or a build, or else counts it as dropped.
[[gnu::always_inline]] inline void write_wait_or_build(const Call& call) {
  if (!write_call(call)) [[unlikely]] {
    runtime->count_dropped(0, 1);
  }
}

/// A call that is no launch, transfer, build or wait, such as an allocation.
struct ApiCall {
  Id backend = 0;
  Id operation = 0;  ///< from define_api_call()
  Ticks begin = no_ticks;
  Ticks end = no_ticks;
  bool has_failed = false;
  Id device = 0;           ///< the Device whose memory it concerns, if that is known
  std::int64_t bytes = 0;  ///< what it allocated there, or below 0 what it freed
};

/// Defines the Operation for an API's function. It locks as define_name() does.
inline Id define_api_call(Id backend, std::string_view function) {
  const Id name = define_name(function);
  return define(
      Operation{.kind = model::Kind::call, .backend = backend, .name = name, .call = name});
}

/// Writes the call with its stack, or else counts it as dropped. Call it on the program's thread.
inline void write_api_call(const ApiCall& call) {
  const auto bytes = static_cast<std::uint64_t>(call.bytes);
  write_wait_or_build({.backend = call.backend,
                       .operation = call.operation,
                       .begin = call.begin,
                       .end = call.end,
                       .flags = call.has_failed ? CallRecord::failed : std::uint16_t{0},
                       .sizes = {&bytes, call.bytes != 0 ? 1U : 0U},
                       .stack = take_stack(call.operation),
                       .device = call.device});
}

/// Any thread may write work, once it has ended. False if the ring had no room, and the caller must
/// then tell Runtime::count_dropped, or call warn_work_dropped().
inline bool write_work(const Work& work) {
  RingWriter& writer = this_writer();
  const std::size_t bytes = sizeof(WorkRecord) + work.sizes.size_bytes() + sizeof(WorkPiece);
  std::byte* place = reserve(writer, bytes);
  if (place == nullptr) [[unlikely]] {
    return false;
  }
  const bool has_device_clock = work.clock == Clock::device;
  const std::uint32_t flags = (has_device_clock ? WorkRecord::device_clock : 0U) |
                              (work.is_at_exit ? WorkRecord::at_exit : 0U);
  *reinterpret_cast<WorkRecord*>(place) = {
      .header = header(Type::work, bytes, work.operation,
                       static_cast<std::uint32_t>(work.sizes.size()) | flags),
      .backend = work.backend,
      .queue = work.queue,
      // Only the fit of a device's clock needs to know by when the work had ended.
      .observed = has_device_clock ? now() : no_ticks,
      .failed_pieces = work.has_failed ? 1U : 0U,
      .spent_ticks = 0};
  std::byte* piece = put_sizes(place + sizeof(WorkRecord), work.sizes);
  *reinterpret_cast<WorkPiece*>(piece) = {work.call, work.stamps};
  commit(writer, bytes);
  return true;
}

/// Says that one call, or its work, could not go on before another call's work had ended. `tick` is
/// when the waiter's call returned. An `awaited` of 0 is unknown, and writes nothing. That a queue
/// runs its commands in order is not worth a record.
inline void write_dependency(Id backend, model::DependencyKind kind, CallId waiter, CallId awaited,
                             Ticks tick) {
  if (awaited != 0) {
    write(DependencyRecord{header(Type::dependency, sizeof(DependencyRecord), backend,
                                  static_cast<std::uint32_t>(kind)),
                           tick, waiter, awaited});
  }
}

/// A build that the driver made by itself, between two times of the monotonic clock.
inline void write_driver_build(Id operation, std::int64_t begin_ns, std::int64_t end_ns) {
  write(DriverRecord{header(Type::driver_build, sizeof(DriverRecord), operation), begin_ns, end_ns,
                     0});
}

/// A value that the driver measured by itself, at a time of the monotonic clock.
inline void write_driver_counter(Id name, std::int64_t at_ns, double value) {
  write(
      DriverRecord{header(Type::driver_counter, sizeof(DriverRecord), name), at_ns, at_ns, value});
}

}  // namespace kernlap::record
