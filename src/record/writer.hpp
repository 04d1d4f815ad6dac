// How agents and the library record. While a ring has room, nothing here locks, allocates or calls
// the system. A module calls connect() once, before anything else.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "platform/cache.hpp"
#include "platform/thread.hpp"
#include "record/runtime.hpp"

namespace kernlap::record {

// Each module has its own copy of these two, which lead to the one runtime.
inline constinit const Runtime* runtime = nullptr;
KERNLAP_FAST_THREAD_LOCAL inline Writer* cached_writer = nullptr;

/// False if the process has loaded a runtime of another version. The module must then stay idle.
inline bool connect() {
  static const bool connected = (runtime = kernlap_runtime(layout_version)) != nullptr;
  return connected;
}

inline bool is_recording() {
  return runtime->readers->load(std::memory_order_relaxed) != 0;
}

inline Writer& this_writer() {
  if (cached_writer == nullptr) [[unlikely]] {
    cached_writer = runtime->writer();
  }
  return *cached_writer;
}

inline std::int64_t now() {
  return platform::read_ticks(runtime->tick_source);
}

/// Room for one record, or null. Nothing else may record on this thread before the commit.
inline std::byte* reserve(Writer& writer, std::size_t bytes) {
  if (static_cast<std::size_t>(writer.limit - writer.cursor) < bytes) [[unlikely]] {
    return runtime->make_room(&writer, bytes) ? writer.cursor : nullptr;
  }
  platform::prefetch_for_writing(writer.cursor);
  return writer.cursor;
}

inline void commit(Writer& writer, std::size_t bytes) {
  writer.cursor += bytes;
  writer.head->store(reinterpret_cast<std::uintptr_t>(writer.cursor) - writer.origin,
                     std::memory_order_release);
}

/// Writes the first `bytes` of a record. False if there was no room.
template <class Record>
bool try_write(Writer& writer, const Record& record, std::size_t bytes = sizeof(Record)) {
  std::byte* place = reserve(writer, bytes);
  if (place == nullptr) [[unlikely]] {
    return false;
  }
  std::memcpy(place, &record, bytes);
  commit(writer, bytes);
  return true;
}

/// Writes a record that is no kernel's, or counts it as dropped.
template <class Record>
void write(const Record& record) {
  if (!try_write(this_writer(), record)) [[unlikely]] {
    runtime->count_dropped(0, 1);
  }
}

/// Takes a lock, unless this thread has defined it lately. Text past max_name_bytes is cut.
inline Id define_name(std::string_view name) {
  return runtime->define(DefinitionType::name, name.data(), std::min(name.size(), max_name_bytes));
}

/// Likewise.
template <class Definition>
Id define(const Definition& definition) {
  static_assert(std::has_unique_object_representations_v<Definition>, "compared as bytes");
  return runtime->define(Definition::type, &definition, sizeof definition);
}

/// Puts a warning into the report, once however often it is given.
inline void warn(std::string_view code, std::string_view message) {
  define(Notice{define_name(code), define_name(message)});
}

/// Warns that a back end has recorded nothing since the monotonic clock read `since_ns`. The
/// message names that moment with Notice::time_placeholder.
inline void warn_recording_ended(std::string_view code, std::string_view message,
                                 std::int64_t since_ns) {
  define(Notice{define_name(code), define_name(message), since_ns, 1});
}

/// Into room that was reserved.
inline void put_mark(Writer& writer, Header head, std::int64_t value) {
  // Every load comes before the first store, which the compiler must take to change the writer.
  std::byte* place = writer.cursor;
  std::atomic<std::uint64_t>& ring_head = *writer.head;
  const std::uint64_t position =
      reinterpret_cast<std::uintptr_t>(place + sizeof(Mark)) - writer.origin;
  writer.cursor = place + sizeof(Mark);
  platform::prefetch_for_writing(place);
  std::memcpy(place, &head, sizeof head);
  std::memcpy(place + sizeof head, &value, sizeof value);
  ring_head.store(position, std::memory_order_release);
}

/// Opens a zone on this thread. Returns how many were open before, for end_zone.
inline std::uint32_t begin_zone(Id name) {
  Writer& writer = this_writer();
  const std::uint32_t depth = writer.depth++;
  std::byte* place = depth < max_zone_depth ? reserve(writer, sizeof(Mark)) : nullptr;
  if (place == nullptr) [[unlikely]] {
    writer.intact_depth = std::min(writer.intact_depth, depth);
    runtime->count_dropped(0, 1);
    return depth;
  }
  put_mark(writer, header(Type::zone_begin, sizeof(Mark), name, depth),
           platform::read_ticks(writer.tick_source));
  return depth;
}

/// Closes this thread's zones until `depth` are open. If no more are, the report gives a warning.
inline void end_zone(std::uint32_t depth) {
  Writer& writer = this_writer();
  const std::int64_t tick = platform::read_ticks(writer.tick_source);
  if (depth >= writer.depth) [[unlikely]] {
    try_write(writer, Mark{header(Type::zone_end, sizeof(Mark), 0, stray_end), tick});
    return;
  }
  writer.depth = depth;
  if (depth < max_zone_depth && reserve(writer, sizeof(Mark)) != nullptr) [[likely]] {
    put_mark(writer, header(Type::zone_end, sizeof(Mark), 0, depth), tick);
  } else {
    writer.intact_depth = std::min(writer.intact_depth, depth);
  }
}

/// Opens a range that any thread may end. Returns its number, which is never 0.
inline std::uint64_t begin_range(Id name) {
  const std::uint64_t number = runtime->unique_number();
  write(Sample{header(Type::range_begin, sizeof(Sample), name), now(), number});
  return number;
}

inline void end_range(std::uint64_t number) {
  write(Sample{header(Type::range_end, sizeof(Sample)), now(), number});
}

inline void write_instant(Id name) {
  write(Mark{header(Type::instant, sizeof(Mark), name), now()});
}

inline void write_counter(Id name, double value) {
  write(Sample{header(Type::counter, sizeof(Sample), name), now(),
               std::bit_cast<std::uint64_t>(value)});
}

inline void name_thread(Id name) {
  this_writer().name = name;
  if (is_recording()) {
    write(Mark{header(Type::thread_name, sizeof(Mark), name), 0});
  }
}

/// A wait or a build on this thread, between two ticks.
inline void write_call(Id operation, std::int64_t begin, std::int64_t end, bool failed) {
  write(Interval{header(Type::call, sizeof(Interval), operation, failed ? failed_call : 0), begin,
                 end});
}

}  // namespace kernlap::record
