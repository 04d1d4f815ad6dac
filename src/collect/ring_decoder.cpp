#include "collect/ring_decoder.hpp"

#include <algorithm>
#include <bit>

#include "base/cache.hpp"
#include "collect/load.hpp"

namespace kernlap::collect {
namespace {

using record::Type;

}  // namespace

std::size_t RingDecoder::decode(std::span<const std::byte> records) {
  constexpr std::size_t portion_bytes = 32 << 10;
  const std::size_t all_bytes = records.size();
  while (records.size() >= sizeof(record::Header) && all_bytes - records.size() < portion_bytes) {
    const auto header = load<record::Header>(records.data());
    base::prefetch_for_reading(records.data());
    const std::size_t bytes = header.words * record::word_bytes;
    if (bytes == 0 || bytes > records.size()) [[unlikely]] {
      return 0;
    }
    if (header.type == Type::zone_begin && bytes == sizeof(record::ValueRecord)) {
      if (const std::size_t read_bytes = read_leaf_zones(records); read_bytes != 0) {
        records = records.subspan(read_bytes);
        continue;
      }
      begin_zone(load<record::ValueRecord>(records.data()));
    } else if (header.type == Type::zone_end && bytes == sizeof(record::TickRecord)) {
      assembler_.clock_readings += 2;
      last_nesting_change_ = load<record::TickRecord>(records.data()).tick;
      zones_.end(header.id, last_nesting_change_);
    } else if (header.type == Type::wrap) {
      return all_bytes;
    } else if (!read_record(header, records.first(bytes))) {
      return 0;
    }
    records = records.subspan(bytes);
  }
  return all_bytes - records.size();
}

bool RingDecoder::read_record(record::Header header, std::span<const std::byte> record) {
  const auto read = [&]<class Record>(void (RingDecoder::*reader)(const Record&)) {
    const bool fits = record.size() == sizeof(Record);
    if (fits) {
      (this->*reader)(load<Record>(record.data()));
    }
    return fits;
  };
  switch (header.type) {
    case Type::call:
      return read_call(record);
    case Type::work:
      return read_work(record);
    case Type::dependency:
      return read(&RingDecoder::read_dependency);
    case Type::thread_begin:
    case Type::thread_name:
    case Type::thread_end:
      return read(&RingDecoder::read_thread_record);
    case Type::gap:
    case Type::instant:
      return read(&RingDecoder::read_tick_record);
    case Type::range_begin:
    case Type::range_end:
    case Type::counter:
    case Type::instant_with_value:
      return read(&RingDecoder::read_value_record);
    case Type::range:
    case Type::stage:
      return read(&RingDecoder::read_range_record);
    case Type::driver_build:
    case Type::driver_counter:
      return read(&RingDecoder::read_driver_record);
    default:
      return false;
  }
}

model::Id RingDecoder::thread() {
  if (thread_ == 0) {
    if (auto given = process_.thread_names.extract(tid_)) {
      thread_name_ = std::move(given.mapped());
    }
    thread_ = assembler_.catalog.catalog.threads.add(
        {process_.definitions.process(), tid_, thread_name_});
    process_.threads[tid_] = thread_;
    process_.new_threads.push_back(thread_);
  }
  return thread_;
}

void RingDecoder::end_thread() {
  zones_.end_thread();
  thread_ = 0;
  last_nesting_change_ = record::latest_ticks;
  cached_calls_ = {};
}

void RingDecoder::add_moment(model::Site site, record::Id name, Ticks tick, double value) {
  if (!process_.window.is_open_at(tick)) {
    return;
  }
  site.name = process_.definitions.name(name);
  site.thread = thread();
  site.zone = zone_at(tick);
  if (const SitePool::Index index = assembler_.site(site); index != unwanted) {
    const std::int64_t at_ns = assembler_.ticks.to_ns(tick);
    assembler_.add_span({.site = index, .begin_ns = at_ns, .end_ns = at_ns, .value = value});
  }
}

model::Site RingDecoder::zone_site(model::Id zone) {
  return {.kind = model::Kind::range,
          .name = assembler_.catalog.catalog.zones[zone].name,
          .thread = thread(),
          .zone = zone};
}

void RingDecoder::read_driver_record(const record::DriverRecord& record) {
  model::Site site;
  if (record.header.type == Type::driver_build) {
    site = process_.definitions.site_of(record.header.id);
    site.kind = model::Kind::build;
  } else {
    site = {.kind = model::Kind::counter, .name = process_.definitions.name(record.header.id)};
  }
  if (process_.driver_thread == 0) {
    process_.driver_thread =
        assembler_.catalog.catalog.threads.add({process_.definitions.process(), 0, "driver"});
  }
  site.thread = process_.driver_thread;
  const std::int64_t begin_ns =
      std::clamp(record.begin_ns, -model::time_limit_ns, model::time_limit_ns);
  const std::int64_t end_ns = std::clamp(record.end_ns, begin_ns, model::time_limit_ns);
  if (const SitePool::Index index = assembler_.site(site);
      index != unwanted && process_.window.is_open_at(assembler_.ticks.to_ticks(end_ns))) {
    assembler_.add_span(
        {.site = index, .begin_ns = begin_ns, .end_ns = end_ns, .value = record.value});
  }
}

void RingDecoder::name_thread(std::int64_t tid, const std::string& name) {
  model::Table<model::Thread>& threads = assembler_.catalog.catalog.threads;
  const model::Id process = process_.definitions.process();
  model::Id id = thread_;
  if (tid != tid_) {
    const auto found = process_.threads.find(tid);
    id = found != process_.threads.end() ? found->second : 0;
  }
  if (id != 0) {
    threads.set(id, {process, tid, name});
  } else if (tid == tid_) {
    thread_name_ = name;
  } else if (process_.thread_names.size() < 4096) {
    process_.thread_names[tid] = name;
  }
}

void RingDecoder::read_thread_record(const record::ThreadRecord& record) {
  const std::string& name = process_.definitions.text(record.header.id);
  if (record.header.type == Type::thread_name) {
    name_thread(record.tid != 0 ? record.tid : tid_, name);
    return;
  }
  end_thread();
  tid_ = record.tid;
  if (record.header.type == Type::thread_begin) {
    thread_name_ = name;
  }
}

void RingDecoder::read_tick_record(const record::TickRecord& record) {
  if (record.header.type == Type::instant) {
    add_moment({.kind = model::Kind::instant}, record.header.id, record.tick, 0);
    return;
  }
  // The records that were dropped may have begun or ended zones.
  zones_.forget(record.header.detail);
  last_nesting_change_ = std::max(last_nesting_change_, record.tick);
}

void RingDecoder::read_value_record(const record::ValueRecord& record) {
  ++assembler_.clock_readings;
  const Type type = record.header.type;
  const auto value = std::bit_cast<double>(record.value);
  if (type == Type::counter) {
    add_moment({.kind = model::Kind::counter}, record.header.id, record.tick, value);
  } else if (type == Type::instant_with_value) {
    add_moment({.kind = model::Kind::instant, .flags = model::Site::has_value}, record.header.id,
               record.tick, value);
  } else if (type == Type::range_end) {
    note_range(record);
    process_.ranges.end(record.value, record.tick);
  } else {
    note_range(record);
    // It may outlast the zones around its beginning, so it is no child of theirs.
    const model::Id root = assembler_.catalog.zone(0, process_.definitions.name(record.header.id));
    model::Site site = zone_site(root);
    site.flags = model::Site::unnested;
    process_.ranges.begin(record.value, site, record.tick, process_.window.is_open_at(record.tick));
  }
}

void RingDecoder::read_range_record(const record::RangeRecord& record) {
  model::Site range = zone_site(zone_named(record.header.id).zone);
  // Only a stage that lies inside one zone, and overlaps none of that zone's other children, may be
  // taken off the zone's self time.
  if (record.header.type == Type::stage && last_nesting_change_ <= record.begin) {
    last_nesting_change_ = record.end;
  } else {
    range.flags = model::Site::unnested;
  }
  assembler_.clock_readings += 2;
  if (const SitePool::Index site = assembler_.site(range);
      site != unwanted && process_.window.is_open_at(record.end)) {
    assembler_.add_timed_span(site, record.begin, record.end);
  }
}

}  // namespace kernlap::collect
