#include "kernlap/zone.hpp"

#include <atomic>
#include <utility>

#include "library/tracing.hpp"
#include "record/writer.hpp"

namespace kernlap {
namespace {

bool is_on() {
  return detail::is_recording() && record::is_recording();
}

// The usual zone takes a path that calls nothing, and so saves no registers. These take the rest.

constinit record::RingWriter no_writer{};  // never has room
/// This thread's writer, once it has ended a zone and if it counts cycles.
KERNLAP_FAST_THREAD_LOCAL record::RingWriter* quick_writer = &no_writer;

bool has_room(const record::RingWriter& writer, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(writer.cursor) + bytes <=
         reinterpret_cast<std::uintptr_t>(writer.limit);
}

[[gnu::noinline]] std::uint32_t begin_zone_slowly(detail::ZoneName& name) noexcept {
  const std::atomic_ref id(name.id);
  if (id == 0) {
    id = record::define_name(name.text);
  }
  return record::begin_zone(id, record::ZoneStyle::scoped);
}

[[gnu::noinline]] void end_zone_slowly(std::uint32_t token) noexcept {
  record::end_zone(token);
  if (record::runtime->tick_source == base::TickSource::cycles) {
    quick_writer = &record::this_writer();
  }
}

std::uint32_t begin_named_zone(std::string_view name, record::ZoneStyle style) noexcept {
  return is_on() ? record::begin_zone(record::define_label(name), style) : record::no_zone;
}

const bool flag_is_set_at_load = (library::update_recording_flag(), true);

}  // namespace

int detail::recording = 0;

void library::update_recording_flag() noexcept {
  std::atomic_ref(detail::recording).store(record::connect() && record::is_recording() ? 1 : 0);
}

record::Ticks library::trace_tick() noexcept {
  return is_on() ? record::now() : record::no_ticks;
}

void library::trace_interval(std::string_view name, record::Ticks begin,
                             record::Ticks end) noexcept {
  if (begin != record::no_ticks && end != record::no_ticks && is_on()) {
    record::write_range(record::define_label(name), begin, end);
  }
}

std::uint32_t detail::begin_zone(ZoneName& name) noexcept {
  const record::Id id = std::atomic_ref(name.id).load(std::memory_order_acquire);
  record::RingWriter& writer = *quick_writer;
  const std::uint32_t token = writer.next_token;
  if (id == 0 || !has_room(writer, sizeof(record::ValueRecord)) ||
      record::starts_token_block(token)) [[unlikely]] {
    return begin_zone_slowly(name);
  }
  writer.next_token = token + 1;
  record::put_zone_begin(writer, id, record::ZoneStyle::scoped, token,
                         record::ticks_now(base::TickSource::cycles));
  return token;
}

std::uint32_t detail::begin_scoped_zone(std::string_view name) noexcept {
  return begin_named_zone(name, record::ZoneStyle::scoped);
}

std::uint32_t detail::begin_zone(std::string_view name) noexcept {
  return begin_named_zone(name, record::ZoneStyle::manual);
}

void detail::end_zone(std::uint32_t token) noexcept {
  record::RingWriter& writer = *quick_writer;
  if (!has_room(writer, sizeof(record::TickRecord))) [[unlikely]] {
    end_zone_slowly(token);
    return;
  }
  record::put_words(writer,
                    record::header(record::Type::zone_end, sizeof(record::TickRecord), token),
                    record::ticks_now(base::TickSource::cycles));
}

Range::Range(std::string_view name) noexcept
    : number_(is_on() ? record::begin_range(record::define_label(name)) : 0) {}

Range& Range::operator=(Range&& other) noexcept {
  if (this != &other) {
    end();
    number_ = std::exchange(other.number_, 0);
  }
  return *this;
}

void Range::end() noexcept {
  if (const std::uint64_t number = std::exchange(number_, 0); number != 0 && is_on()) {
    record::end_range(number);
  }
}

void instant(std::string_view name) noexcept {
  if (is_on()) {
    record::write_instant(record::define_label(name));
  }
}

void counter(std::string_view name, double value) noexcept {
  if (is_on()) {
    record::write_counter(record::define_label(name), value);
  }
}

void name_thread(std::string_view name) noexcept {
  if (record::connect()) {
    record::name_thread(record::define_label(name));
  }
}

void pause() noexcept {
  if (is_on()) {
    record::runtime->set_paused(true);
  }
}

void resume() noexcept {
  if (is_on()) {
    record::runtime->set_paused(false);
  }
}

}  // namespace kernlap
