// The part of a RingDecoder that follows its thread's stack of zones.
#include <array>
#include <bit>

#include "collect/load.hpp"
#include "collect/ring_decoder.hpp"
#include "platform/cache.hpp"

namespace kernlap::collect {

const RingDecoder::KnownSpan& RingDecoder::known_zone(record::Id name) {
  const trace::Id parent = zone();
  KnownSpan& known = known_zones_[(name + (parent * 37)) % known_zones_.size()];
  if (known.id != name || known.parent != parent ||
      known.generation != assembler_.sites.generation()) [[unlikely]] {
    const trace::Id child = assembler_.catalog.zone(parent, process_.definitions.name(name));
    known = {name, parent, child, assembler_.sites.generation(), assembler_.site(zone_site(child))};
  }
  return known;
}

std::size_t RingDecoder::read_leaf_zones(std::span<const std::byte> records) {
  using Pair = std::array<record::Mark, 2>;
  const auto depth = static_cast<std::uint32_t>(zones_.size());
  const auto head = load<record::Header>(records.data());
  const auto end = std::bit_cast<std::uint64_t>(
      record::header(record::Type::zone_end, sizeof(record::Mark), 0, depth));
  const auto is_leaf = [begin = std::bit_cast<std::uint64_t>(head), end](const std::byte* place) {
    return load<std::uint64_t>(place) == begin &&
           load<std::uint64_t>(place + sizeof(record::Mark)) == end;
  };
  constexpr std::size_t worthwhile = 4;
  if (records.size() < worthwhile * sizeof(Pair) || !is_leaf(records.data()) ||
      !is_leaf(&records[(worthwhile - 1) * sizeof(Pair)]) || head.detail != depth ||
      depth >= record::max_zone_depth || process_.gate.was_ever_closed()) {
    return 0;
  }
  const SitePool::Index site = known_zone(head.id).site;
  if (site == unwanted) {
    return 0;
  }
  const std::size_t count = assembler_.add_spans(
      site, records.size() / sizeof(Pair), [&](std::size_t index, trace::Span& span) {
        const std::byte* place = &records[index * sizeof(Pair)];
        platform::prefetch_for_reading(place);
        span.begin_ns = load<std::int64_t>(place + offsetof(record::Mark, value));
        span.end_ns =
            load<std::int64_t>(place + sizeof(record::Mark) + offsetof(record::Mark, value));
        return is_leaf(place);
      });
  assembler_.clock_readings += 2 * count;
  return count * sizeof(Pair);
}

void RingDecoder::forget_zones(std::size_t depth) {
  for (; zones_.size() > depth; zones_.pop_back()) {
    assembler_.progress.dropped_others += zones_.back().site != unwanted ? 1 : 0;
  }
}

void RingDecoder::begin_zone(const record::Mark& mark) {
  if (const std::size_t depth = mark.header.detail; depth != zones_.size()) [[unlikely]] {
    if (depth >= record::max_zone_depth) {
      return;
    }
    forget_zones(depth);
    zones_.resize(depth, {.zone = zone()});  // these began before this reader attached
  }
  const KnownSpan& known = known_zone(mark.header.id);
  zones_.push_back({mark.value, known.zone, known.generation,
                    process_.gate.is_open_at(mark.value) ? known.site : unwanted});
}

void RingDecoder::end_zone(const record::Mark& mark) {
  assembler_.clock_readings += 2;
  if (mark.header.detail == record::stray_end) [[unlikely]] {
    warn_of_stray_end(assembler_);
  }
  while (zones_.size() > mark.header.detail) {
    const OpenZone open = zones_.back();
    zones_.pop_back();
    if (open.site != unwanted) [[likely]] {
      const bool is_current = open.generation == assembler_.sites.generation();
      assembler_.add_span(is_current ? open.site : assembler_.site(zone_site(open.zone)),
                          trace::Status::timed, open.begin, mark.value);
    }
  }
}

}  // namespace kernlap::collect
