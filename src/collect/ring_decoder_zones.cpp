// The part of a RingDecoder that knows which zones and ranges are open.
#include <fmt/core.h>

#include <bit>

#include "base/cache.hpp"
#include "collect/load.hpp"
#include "collect/ring_decoder.hpp"

namespace kernlap::collect {

std::size_t RingDecoder::read_leaf_zones(std::span<const std::byte> records) {
  struct Leaf {
    record::ValueRecord begin;
    record::TickRecord end;
  };
  const auto head = load<record::Header>(records.data());
  const auto token_at = [](const std::byte* place) {
    return load<std::uint32_t>(place + offsetof(Leaf, begin.value));
  };
  const auto is_leaf = [begin = std::bit_cast<std::uint64_t>(head),
                        token_at](const std::byte* place) {
    const auto end =
        record::header(record::Type::zone_end, sizeof(record::TickRecord), token_at(place));
    return load<std::uint64_t>(place) == begin &&
           load<std::uint64_t>(place + offsetof(Leaf, end)) == std::bit_cast<std::uint64_t>(end);
  };
  constexpr std::size_t worthwhile = 4;
  if (records.size() < worthwhile * sizeof(Leaf) || !is_leaf(records.data()) ||
      !is_leaf(&records[(worthwhile - 1) * sizeof(Leaf)]) || process_.window.was_ever_closed()) {
    return 0;
  }
  const SitePool::Index site = zone_named(head.id).site;
  if (site == unwanted) {
    return 0;
  }
  zones_.note_token(token_at(records.data()));
  const std::size_t count = assembler_.add_timed_spans(
      site, records.size() / sizeof(Leaf), [&](std::size_t index, Ticks& begin, Ticks& end) {
        const std::byte* place = &records[index * sizeof(Leaf)];
        base::prefetch_for_reading(place);
        begin = load<Ticks>(place + offsetof(Leaf, begin.tick));
        end = load<Ticks>(place + offsetof(Leaf, end.tick));
        return is_leaf(place);
      });
  if (count != 0) {
    last_nesting_change_ = load<Leaf>(&records[(count - 1) * sizeof(Leaf)]).end.tick;
  }
  assembler_.clock_readings += 2 * count;
  return count * sizeof(Leaf);
}

const ZoneStack::Child& RingDecoder::zone_named(record::Id name) {
  if (name != last_name_.in_process) {
    last_name_ = {name, process_.definitions.name(name)};
  }
  return zones_.child(last_name_.in_catalog, thread_ != 0 ? thread_ : thread());
}

void RingDecoder::begin_zone(const record::ValueRecord& begin) {
  last_nesting_change_ = begin.tick;
  zones_.begin(zone_named(begin.header.id), static_cast<std::uint32_t>(begin.value),
               static_cast<record::ZoneStyle>(begin.header.detail), begin.tick,
               process_.window.is_open_at(begin.tick));
}

void RingDecoder::note_range(const record::ValueRecord& edge) {
  RangeTimeline& timeline = process_.ranges.timeline;
  if (edge.header.type == record::Type::range_begin) {
    timeline.begin(edge.value, process_.definitions.name(edge.header.id), edge.tick);
  } else {
    timeline.end(edge.value, edge.tick);
  }
}

std::size_t RingDecoder::look_ahead(std::span<const std::byte> records) {
  std::size_t offset = 0;
  while (records.size() - offset >= sizeof(record::Header)) {
    const auto header = load<record::Header>(&records[offset]);
    const std::size_t bytes = header.words * record::word_bytes;
    if (bytes == 0 || bytes > records.size() - offset) {
      return 0;
    }
    if (header.type == record::Type::wrap) {
      return records.size();
    }
    if ((header.type == record::Type::range_begin || header.type == record::Type::range_end) &&
        bytes == sizeof(record::ValueRecord)) {
      note_range(load<record::ValueRecord>(&records[offset]));
    }
    offset += bytes;
  }
  return offset;
}

model::Id RingDecoder::zone_with_ranges(Ticks tick) {
  RangeTimeline& timeline = process_.ranges.timeline;
  if (label_.version == timeline.version() && label_.thread_zone == zones_.innermost() &&
      label_.first_tick <= tick && tick <= label_.last_tick) {
    return label_.zone;
  }
  const RangeTimeline::Stretch stretch = timeline.at(tick);
  model::Id zone = zones_.innermost();
  for (const RangeTimeline::Name& name : stretch.names) {
    if (name.id != RangeTimeline::too_many) {
      zone = assembler_.catalog.zone(zone, name.id);
    } else {
      assembler_.warn(
          "too_many_ranges",
          fmt::format("Started ranges of more than {} names were open at once. All are timed, but "
                      "the later ones lack their launches. Give ranges of one sort one name.",
                      RangeTimeline::max_names));
    }
  }
  label_ = {timeline.version(), stretch.first_tick, stretch.last_tick, zones_.innermost(), zone};
  return zone;
}

}  // namespace kernlap::collect
