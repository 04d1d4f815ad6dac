// How agents and the library record. While a ring has room, nothing here locks, allocates or calls
// the system. A module calls connect() once, before anything else.
#pragma once

#include <algorithm>
#include <bit>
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
  static const bool connected = (runtime = kernlap_runtime_4(layout_version)) != nullptr;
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

inline Ticks now() {
  return ticks_now(runtime->tick_source);
}

inline void commit(RingWriter& writer, std::size_t bytes) {
  writer.cursor += bytes;
  writer.head->store(reinterpret_cast<std::uintptr_t>(writer.cursor) - writer.origin,
                     std::memory_order_release);
}

/// Asks the runtime for room, and sends the ends of zones that had found none.
[[gnu::noinline]] inline std::byte* reserve_slowly(RingWriter& writer, std::size_t bytes) {
  const std::size_t unsent_bytes = writer.unsent_count * sizeof(TickRecord);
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
  for (std::size_t offset = 0; offset < bytes; offset += base::cache_line_bytes) {
    base::prefetch_for_writing(writer.cursor + offset);
  }
  return writer.cursor;
}

/// Writes a record, and returns false if there was no room.
template <class Record>
bool try_write(RingWriter& writer, const Record& record) {
  std::byte* place = reserve(writer, sizeof record);
  if (place == nullptr) [[unlikely]] {
    return false;
  }
  std::memcpy(place, &record, sizeof record);
  commit(writer, sizeof record);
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

/// Like define_name(), for a name that the program makes up as it runs.
inline Id define_label(std::string_view label) {
  return runtime->define(DefinitionType::label, label.data(),
                         std::min(label.size(), max_name_bytes));
}

/// Defines a struct of definitions.hpp. It locks as define_name() does.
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

/// Warns that records of work were lost. The collector then counts as dropped each call of
/// OwnedWork::one_kernel whose kernel never comes.
inline void warn_work_dropped(std::string_view code, std::string_view message) {
  define(Notice{define_name(code), define_name(message), 0, Loss::some_work});
}

/// Warns that a back end has recorded nothing since the monotonic clock read `since_ns`. The
/// message names that moment with Notice::time_placeholder.
inline void warn_recording_ended(std::string_view code, std::string_view message,
                                 std::int64_t since_ns) {
  define(Notice{define_name(code), define_name(message), since_ns, Loss::all_later_work});
}

/// Writes a header and the words after it into room that was reserved.
inline void put_words(RingWriter& writer, Header head, auto... words) {
  static_assert(((sizeof words == word_bytes) && ...));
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

/// Writes the beginning of a zone into room that was reserved.
inline void put_zone_begin(RingWriter& writer, Id name, ZoneStyle style, std::uint32_t token,
                           Ticks tick) {
  put_words(writer, header(Type::zone_begin, sizeof(ValueRecord), name, static_cast<int>(style)),
            tick, std::int64_t{token});
}

/// Opens a zone on this thread. Returns its token, or no_zone if it was dropped.
inline std::uint32_t begin_zone(Id name, ZoneStyle style) {
  RingWriter& writer = this_writer();
  if (reserve(writer, sizeof(ValueRecord)) == nullptr) [[unlikely]] {
    runtime->count_dropped(0, 1);
    return no_zone;
  }
  if (starts_token_block(writer.next_token)) [[unlikely]] {
    do {
      writer.next_token = static_cast<std::uint32_t>(runtime->unique_number() * token_block);
    } while (writer.next_token == no_zone);
  }
  const std::uint32_t token = writer.next_token++;
  put_zone_begin(writer, name, style, token, ticks_now(writer.tick_source));
  return token;
}

/// Ends a zone of any thread. If it is not open, the report gives a warning.
inline void end_zone(std::uint32_t token) {
  RingWriter& writer = this_writer();
  const TickRecord end{header(Type::zone_end, sizeof(TickRecord), token),
                       ticks_now(writer.tick_source)};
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
  write(ValueRecord{header(Type::range_begin, sizeof(ValueRecord), name), now(), number});
  return number;
}

inline void end_range(std::uint64_t number) {
  write(ValueRecord{header(Type::range_end, sizeof(ValueRecord)), now(), number});
}

inline void write_instant(Id name) {
  write(TickRecord{header(Type::instant, sizeof(TickRecord), name), now()});
}

inline void write_instant(Id name, double value) {
  write(ValueRecord{header(Type::instant_with_value, sizeof(ValueRecord), name), now(),
                    std::bit_cast<std::uint64_t>(value)});
}

inline void write_counter(Id name, double value, Ticks tick = now()) {
  write(ValueRecord{header(Type::counter, sizeof(ValueRecord), name), tick,
                    std::bit_cast<std::uint64_t>(value)});
}

/// A range that was measured whole, and may overlap the others of this thread.
inline void write_range(Id name, Ticks begin, Ticks end) {
  write(RangeRecord{header(Type::range, sizeof(RangeRecord), name), begin, end});
}

/// A range that this thread has just spent. See Type::stage.
inline void write_stage(Id name, Ticks begin, Ticks end) {
  write(RangeRecord{header(Type::stage, sizeof(RangeRecord), name), begin, end});
}

inline void name_thread(Id name) {
  this_writer().name = name;
  if (is_recording()) {
    write(ThreadRecord{header(Type::thread_name, sizeof(ThreadRecord), name), 0});
  }
}

/// Gives a name to any thread of this process, by the id that the system has for it.
inline void name_other_thread(std::int64_t tid, Id name) {
  write(ThreadRecord{header(Type::thread_name, sizeof(ThreadRecord), name), tid});
}

}  // namespace kernlap::record
