// How agents and the library record. While a ring has room, nothing here locks, allocates or calls
// the system. A module calls connect() once, before anything else.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "base/cache.hpp"
#include "base/thread.hpp"
#include "record/runtime.hpp"

namespace kernlap::record {

// Each module has its own copy of these two, which lead to the one runtime.
inline constinit const Runtime* runtime = nullptr;
KERNLAP_FAST_THREAD_LOCAL inline RingWriter* cached_writer = nullptr;

/// False if the process has loaded a runtime of another version. The module must then stay idle.
inline bool connect() {
  static const bool connected = (runtime = kernlap_runtime(layout_version)) != nullptr;
  return connected;
}

inline bool is_recording() {
  return runtime->readers->load(std::memory_order_relaxed) != 0;
}

inline RingWriter& this_writer() {
  if (cached_writer == nullptr) [[unlikely]] {
    cached_writer = runtime->writer();
  }
  return *cached_writer;
}

inline std::int64_t now() {
  return base::read_ticks(runtime->tick_source);
}

inline void commit(RingWriter& writer, std::size_t bytes) {
  writer.cursor += bytes;
  writer.head->store(reinterpret_cast<std::uintptr_t>(writer.cursor) - writer.origin,
                     std::memory_order_release);
}

/// Asks the runtime for room, and sends the ends of zones that had found none.
[[gnu::noinline]] inline std::byte* reserve_slowly(RingWriter& writer, std::size_t bytes) {
  const std::size_t unsent_bytes = writer.unsent_count * sizeof(Mark);
  if (!runtime->make_room(&writer, unsent_bytes + bytes)) {
    return nullptr;
  }
  if (unsent_bytes != 0) {
    std::memcpy(writer.cursor, writer.unsent_ends.data(), unsent_bytes);
    commit(writer, unsent_bytes);
    writer.unsent_count = 0;
  }
  return writer.cursor;
}

/// Room for one record, or null. Nothing else may record on this thread before the commit.
inline std::byte* reserve(RingWriter& writer, std::size_t bytes) {
  if (static_cast<std::size_t>(writer.limit - writer.cursor) < bytes) [[unlikely]] {
    return reserve_slowly(writer, bytes);
  }
  base::prefetch_for_writing(writer.cursor);
  return writer.cursor;
}

/// Writes the first `bytes` of a record. False if there was no room.
template <class Record>
bool try_write(RingWriter& writer, const Record& record, std::size_t bytes = sizeof(Record)) {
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

/// Likewise, for a name that the program makes up as it runs.
inline Id define_label(std::string_view label) {
  return runtime->define(DefinitionType::label, label.data(),
                         std::min(label.size(), max_name_bytes));
}

/// Likewise.
template <class Definition>
Id define(const Definition& definition) {
  static_assert(std::has_unique_object_representations_v<Definition>, "compared as bytes");
  return runtime->define(Definition::type, &definition, sizeof definition);
}

/// An agent describes its back end with this, once, and names the result in its Devices and
/// Operations. model::Backend explains the arguments.
inline Id define_backend(std::string_view name, std::string_view queue_word,
                         bool reports_kernel_resources = false) {
  return define(
      Backend{define_name(name), define_name(queue_word), reports_kernel_resources ? 1U : 0U});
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

/// Writes a header and the words after it into room that was reserved.
inline void put_words(RingWriter& writer, Header head, std::same_as<std::int64_t> auto... words) {
  // Every load comes before the first store, which the compiler must take to change the writer.
  std::byte* place = writer.cursor;
  std::byte* const end = place + sizeof head + (sizeof...(words) * word_bytes);
  std::atomic<std::uint64_t>& ring_head = *writer.head;
  const std::uint64_t position = reinterpret_cast<std::uintptr_t>(end) - writer.origin;
  writer.cursor = end;
  base::prefetch_for_writing(place);
  std::memcpy(place, &head, sizeof head);
  (std::memcpy(place += word_bytes, &words, word_bytes), ...);
  ring_head.store(position, std::memory_order_release);
}

/// Into room that was reserved.
inline void put_zone_begin(RingWriter& writer, Id name, ZoneStyle style, std::uint32_t token,
                           std::int64_t tick) {
  put_words(writer, header(Type::zone_begin, sizeof(Sample), name, static_cast<int>(style)), tick,
            std::int64_t{token});
}

/// Opens a zone on this thread. Returns its token, or no_zone if it was dropped.
inline std::uint32_t begin_zone(Id name, ZoneStyle style) {
  RingWriter& writer = this_writer();
  if (reserve(writer, sizeof(Sample)) == nullptr) [[unlikely]] {
    runtime->count_dropped(0, 1);
    return no_zone;
  }
  if (starts_token_block(writer.next_token)) [[unlikely]] {
    do {
      writer.next_token = static_cast<std::uint32_t>(runtime->unique_number() * token_block);
    } while (writer.next_token == no_zone);
  }
  const std::uint32_t token = writer.next_token++;
  put_zone_begin(writer, name, style, token, base::read_ticks(writer.tick_source));
  return token;
}

/// Ends a zone of any thread. If it is not open, the report gives a warning.
inline void end_zone(std::uint32_t token) {
  RingWriter& writer = this_writer();
  const Mark end{header(Type::zone_end, sizeof(Mark), token), base::read_ticks(writer.tick_source)};
  if (try_write(writer, end)) [[likely]] {
    return;
  }
  if (writer.unsent_count < writer.unsent_ends.size()) {
    writer.unsent_ends[writer.unsent_count++] = end;
  } else {
    writer.intact_depth = 0;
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

inline void write_instant(Id name, double value) {
  write(Sample{header(Type::instant_with_value, sizeof(Sample), name), now(),
               std::bit_cast<std::uint64_t>(value)});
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
