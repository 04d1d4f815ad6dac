#include "library/stage_trace.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

#include "base/clock.hpp"
#include "library/tracing.hpp"
#include "record/writer.hpp"

namespace kernlap::library {
namespace {

/// The cycle counter and the monotonic clock, read together.
struct ClockReading {
  std::int64_t cycles = 0;
  std::int64_t ns = 0;
};

/// The quickest of several tries is the one that nothing interrupted.
ClockReading read_both_clocks() {
  ClockReading best;
  if (!record::connect() || record::runtime->tick_source != base::TickSource::cycles) {
    return best;
  }
  std::int64_t best_width = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::int64_t before = record::now();
    const std::int64_t ns = base::monotonic_ns();
    if (const std::int64_t width = record::now() - before; width < best_width) {
      best_width = width;
      best = {before + (width / 2), ns};
    }
  }
  return best;
}

const ClockReading clocks_at_load = read_both_clocks();

/// The rate of the ticks is measured over the whole time since the library was loaded.
std::int64_t to_ticks(Duration time) {
  double ticks_per_ns = 1;
  if (const ClockReading now = read_both_clocks(); now.ns != clocks_at_load.ns) {
    ticks_per_ns = static_cast<double>(now.cycles - clocks_at_load.cycles) /
                   static_cast<double>(now.ns - clocks_at_load.ns);
  }
  constexpr double most_ticks = 0x1p61;  // leaves room to add a tick
  return std::llround(std::min(static_cast<double>(time.count()) * ticks_per_ns, most_ticks));
}

bool is_edge_of_nested_range(record::Header header) {
  return header.type == record::Type::zone_begin || header.type == record::Type::zone_end ||
         header.type == record::Type::gap ||
         (header.type == record::Type::interval && (header.detail & record::nested_interval) != 0);
}

/// Whether a stage lies inside one zone, and overlaps none of that zone's other children. Only then
/// may it be taken off the zone's self time. Zones keep no history, to stay cheap, so this reads
/// back what the thread has written during the stage.
bool is_alone_in_its_zone(const StageBoundary& begin, const StageBoundary& end) {
  if (begin.ring == nullptr || begin.ring != end.ring) {
    return false;
  }
  auto& ring = *reinterpret_cast<record::Block*>(
      reinterpret_cast<std::byte*>(record::this_writer().head) - offsetof(record::Block, head));
  const std::uint64_t capacity = ring.bytes - sizeof(record::Block);
  if (end.position - begin.position > capacity) {
    return false;  // the first records have been overwritten
  }
  for (std::uint64_t position = begin.position; position < end.position;) {
    const std::uint64_t offset = position % capacity;
    record::Header header{};
    std::memcpy(&header, ring.data() + offset, sizeof header);
    if (header.words == 0 || is_edge_of_nested_range(header)) {
      return false;
    }
    position +=
        header.type == record::Type::wrap ? capacity - offset : header.words * record::word_bytes;
  }
  return true;
}

/// Writes the range, and returns `end` with the position behind that record.
StageBoundary write_stage(std::string_view name, std::int64_t begin_tick, std::int64_t end_tick,
                          bool is_nested, const StageBoundary& end) {
  record::write(record::Interval{
      record::header(record::Type::interval, sizeof(record::Interval), record::define_label(name),
                     is_nested ? record::nested_interval : 0),
      begin_tick, end_tick});
  StageBoundary next = StageBoundary::now();
  next.tick = end.tick;
  return next;
}

}  // namespace

StageBoundary StageBoundary::now() noexcept {
  StageBoundary boundary{trace_tick()};
  if (boundary.tick == 0) {
    return boundary;
  }
  if (const record::RingWriter& writer = record::this_writer();
      writer.next_token != record::no_zone && writer.cursor != nullptr) {
    boundary.ring = writer.head;
    boundary.position = writer.head->load(std::memory_order_relaxed);
  }
  return boundary;
}

StageBoundary trace_stage(std::string_view name, const StageBoundary& begin,
                          const StageBoundary& end) noexcept {
  if (begin.tick == 0 || end.tick == 0) {
    return end;
  }
  return write_stage(name, begin.tick, end.tick, is_alone_in_its_zone(begin, end), end);
}

StageBoundary trace_given_stage(std::string_view name, const StageBoundary& begin,
                                const StageBoundary& end, Duration time) noexcept {
  if (end.tick == 0) {
    return end;
  }
  // The thread did not spend this time, so it is no part of the zone around the stage.
  const std::int64_t begin_tick = begin.tick != 0 ? begin.tick : end.tick;
  return write_stage(name, begin_tick, begin_tick + to_ticks(time), false, end);
}

}  // namespace kernlap::library
