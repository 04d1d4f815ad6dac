#include "collect/ring_decoder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/cache.hpp"
#include "collect/command_site.hpp"
#include "collect/load.hpp"

namespace kernlap::collect {
namespace {

using model::Status;
using record::Type;

template <class Cache>
auto& slot_for(Cache& cache, std::uint64_t key) {
  return cache[(key * 0x9e3779b97f4a7c15 >> 40) % cache.size()];
}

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
    if (header.type == Type::zone_begin && bytes == sizeof(record::Sample)) {
      if (const std::size_t read_bytes = read_leaf_zones(records); read_bytes != 0) {
        records = records.subspan(read_bytes);
        continue;
      }
      begin_zone(load<record::Sample>(records.data()));
    } else if (header.type == Type::zone_end && bytes == sizeof(record::Mark)) {
      assembler_.clock_readings += 2;
      zones_.end(header.id, load<record::Mark>(records.data()).value);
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
    case Type::enqueue:
      return read_enqueue(record);
    case Type::completions:
      return read_completions(header, record);
    case Type::activity:
      return read_activity(record);
    case Type::issue:
      return read(&RingDecoder::read_issue);
    case Type::call:
    case Type::interval:
      return read(&RingDecoder::read_interval);
    case Type::range_begin:
    case Type::range_end:
    case Type::counter:
    case Type::instant_with_value:
      return read(&RingDecoder::read_sample);
    case Type::thread_begin:
    case Type::thread_name:
    case Type::thread_end:
    case Type::gap:
    case Type::instant:
      return read(&RingDecoder::read_mark);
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
  }
  return thread_;
}

void RingDecoder::end_thread() {
  zones_.end_thread();
  thread_ = 0;
  known_calls_ = {};
  known_commands_ = {};
}

void RingDecoder::learn(KnownCommand& known, const record::Enqueue& enqueue, std::size_t size_count,
                        model::Id zone) {
  const DefinitionTable::QueueEntry& queue = process_.definitions.queue(enqueue.queue);
  model::Site site = command_site(process_.definitions, enqueue.header.id, enqueue.queue,
                                  std::span(enqueue.sizes).first(size_count));
  site.thread = thread();
  site.zone = zone;
  site.flags |=
      ((enqueue.header.detail & record::Enqueue::refused) != 0 ? model::Site::refused : 0) |
      ((enqueue.header.detail & record::Enqueue::blocking) != 0 ? model::Site::blocking : 0);
  known = {std::bit_cast<std::uint64_t>(enqueue.header),
           enqueue.queue,
           site.zone,
           enqueue.sizes,
           assembler_.sites.generation(),
           assembler_.site(site),
           assembler_.hidden_site(site),
           &process_.commands.queue(enqueue.queue, queue.device)};
}

bool RingDecoder::read_enqueue(std::span<const std::byte> record) {
  constexpr std::size_t fixed_bytes = offsetof(record::Enqueue, sizes);
  if (record.size() < fixed_bytes || record.size() > sizeof(record::Enqueue)) {
    return false;
  }
  const auto head = load<std::uint64_t>(record.data());
  const auto queue = load<record::Id>(&record[offsetof(record::Enqueue, queue)]);
  const std::span<const std::byte> sizes = record.subspan(fixed_bytes);
  const auto size_at = [&](std::size_t index) {
    return load<std::uint64_t>(&sizes[index * record::word_bytes]);
  };
  const std::size_t size_count = sizes.size() / record::word_bytes;
  const auto begin = load<std::int64_t>(&record[offsetof(record::Enqueue, begin)]);
  const model::Id zone = zone_at(begin);
  zones_.note_command();
  std::uint64_t key = (head >> 32) + (std::uint64_t{queue} << 12) + (zone << 20);
  for (std::size_t index = 0; index < size_count; ++index) {
    key = (key * 31) + size_at(index);
  }
  KnownCommand& known = slot_for(known_commands_, key);
  std::uint64_t differs = (known.header ^ head) | (known.queue_id ^ queue) | (known.zone ^ zone) |
                          (known.generation ^ assembler_.sites.generation());
  for (std::size_t index = 0; index < size_count; ++index) {
    differs |= known.sizes[index] ^ size_at(index);
  }
  if (differs != 0) [[unlikely]] {
    record::Enqueue enqueue{};
    std::memcpy(&enqueue, record.data(), record.size());
    learn(known, enqueue, size_count, zone);
  }
  const auto end = load<std::int64_t>(&record[offsetof(record::Enqueue, end)]);
  assembler_.clock_readings += 2;
  const bool is_recorded = process_.gate.is_open_at(end);
  if ((std::bit_cast<record::Header>(head).detail & record::Enqueue::refused) == 0) [[likely]] {
    const auto sequence = load<std::uint32_t>(&record[offsetof(record::Enqueue, sequence)]);
    process_.commands.enqueue(
        *known.queue,
        {begin, end, is_recorded ? known.site : known.hidden_site, sequence, true, is_recorded});
  } else if (is_recorded && known.site != unwanted) {
    assembler_.add_untimed(known.site, Status::failed, begin, end);
  }
  return true;
}

bool RingDecoder::read_completions(record::Header header, std::span<const std::byte> record) {
  using record::Completions;
  constexpr std::size_t fixed_bytes = offsetof(Completions, entries);
  if (record.size() < fixed_bytes || record.size() > sizeof(Completions) ||
      (record.size() - fixed_bytes) % sizeof(record::Completion) != 0) {
    return false;
  }
  const auto observed = load<std::int64_t>(&record[offsetof(Completions, observed)]);
  assembler_.spent_ticks +=
      static_cast<double>(load<std::int64_t>(&record[offsetof(Completions, spent)]));
  std::uint32_t failures = header.id;
  for (std::size_t at = fixed_bytes; at < record.size(); at += sizeof(record::Completion)) {
    base::prefetch_for_reading(&record[at]);
    process_.commands.complete(load<record::Completion>(&record[at]), (failures & 1) != 0,
                               observed);
    failures >>= 1;
  }
  return true;
}

void RingDecoder::add_moment(model::Site site, record::Id name, std::int64_t tick, double value) {
  if (!process_.gate.is_open_at(tick)) {
    return;
  }
  site.name = process_.definitions.name(name);
  site.thread = thread();
  site.zone = zone_at(tick);
  if (const SitePool::Index index = assembler_.site(site); index != unwanted) {
    assembler_.add_span(index, Status::timed, tick, tick, value);
  }
}

model::Site RingDecoder::zone_site(model::Id zone) {
  return {.kind = model::Kind::range,
          .name = assembler_.catalog.catalog.zones[zone].name,
          .thread = thread(),
          .zone = zone};
}

bool RingDecoder::read_activity(std::span<const std::byte> record) {
  constexpr std::size_t fixed_bytes = offsetof(record::Activity, sizes);
  if (record.size() < fixed_bytes || record.size() > sizeof(record::Activity)) {
    return false;
  }
  record::Activity activity;
  if (record.size() == sizeof activity) [[likely]] {
    std::memcpy(&activity, record.data(), sizeof activity);
  } else {
    activity.sizes = {};
    std::memcpy(&activity, record.data(), record.size());
  }
  process_.activities.activity(activity, (record.size() - fixed_bytes) / record::word_bytes);
  return true;
}

void RingDecoder::read_issue(const record::Issue& issue) {
  model::Site site = process_.definitions.site_of(issue.header.id);
  // The flags also tell a copy whose definition was lost.
  constexpr std::uint16_t of_a_copy = record::Issue::blocking | record::Issue::blocks_if_pageable;
  if (site.kind != model::Kind::kernel || (issue.header.detail & of_a_copy) != 0) {
    site.kind = model::Kind::transfer;
  }
  site.thread = thread();
  site.zone = zone_at(issue.begin);
  zones_.note_command();
  process_.activities.issue(issue, site);
}

void RingDecoder::read_drivers_own(model::Site site, std::int64_t begin_ns, std::int64_t end_ns,
                                   double value) {
  if (process_.driver_thread == 0) {
    process_.driver_thread =
        assembler_.catalog.catalog.threads.add({process_.definitions.process(), 0, "driver"});
  }
  site.thread = process_.driver_thread;
  const std::int64_t end = assembler_.ticks.to_tick(end_ns);
  if (const auto index = assembler_.site(site);
      index != unwanted && process_.gate.is_open_at(end)) {
    assembler_.add_span(index, Status::timed, assembler_.ticks.to_tick(begin_ns), end, value);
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

void RingDecoder::read_mark(const record::Mark& mark) {
  const Type type = mark.header.type;
  if (type == Type::thread_begin || type == Type::thread_end) {
    end_thread();
    tid_ = mark.value;
  }
  if (type == Type::thread_begin) {
    thread_name_ = process_.definitions.text(mark.header.id);
  } else if (type == Type::thread_name) {
    name_thread(mark.value != 0 ? mark.value : tid_, process_.definitions.text(mark.header.id));
  } else if (type == Type::gap) {
    zones_.forget(mark.header.detail);
  } else if (type == Type::instant) {
    add_moment({.kind = model::Kind::instant}, mark.header.id, mark.value, 0);
  }
}

void RingDecoder::read_sample(const record::Sample& sample) {
  if (sample.header.detail == record::in_nanoseconds) {
    read_drivers_own(
        {.kind = model::Kind::counter, .name = process_.definitions.name(sample.header.id)},
        sample.tick, sample.tick, std::bit_cast<double>(sample.value));
    return;
  }
  ++assembler_.clock_readings;
  const Type type = sample.header.type;
  const auto value = std::bit_cast<double>(sample.value);
  if (type == Type::counter) {
    add_moment({.kind = model::Kind::counter}, sample.header.id, sample.tick, value);
  } else if (type == Type::instant_with_value) {
    add_moment({.kind = model::Kind::instant, .flags = model::Site::has_value}, sample.header.id,
               sample.tick, value);
  } else if (type == Type::range_end) {
    note_range(sample);
    process_.ranges.end(sample.value, sample.tick);
  } else {
    note_range(sample);
    // It may outlast the zones around its beginning, so it is no child of theirs.
    const model::Id root = assembler_.catalog.zone(0, process_.definitions.name(sample.header.id));
    model::Site site = zone_site(root);
    site.flags = model::Site::unnested;
    process_.ranges.begin(sample.value, site, sample.tick, process_.gate.is_open_at(sample.tick));
  }
}

void RingDecoder::read_interval(const record::Interval& interval) {
  const record::Id id = interval.header.id;
  if (interval.header.detail == record::in_nanoseconds) {
    model::Site build = process_.definitions.site_of(id);
    build.kind = model::Kind::build;
    read_drivers_own(build, interval.begin, interval.end, 0);
    return;
  }
  SitePool::Index site = unwanted;
  if (interval.header.type == Type::interval) {
    model::Site range = zone_site(zone_named(id).zone);
    if ((interval.header.detail & record::nested_interval) == 0) {
      range.flags = model::Site::unnested;
    }
    site = assembler_.site(range);
  } else {
    const model::Id zone = zone_at(interval.begin);
    KnownCall& known = slot_for(known_calls_, std::uint64_t{zone} << 20 ^ id);
    if (known.operation != id || known.zone != zone ||
        known.generation != assembler_.sites.generation()) {
      model::Site call = process_.definitions.site_of(id);
      call.kind = call.kind == model::Kind::build ? call.kind : model::Kind::wait;
      call.thread = thread();
      call.zone = zone;
      known = {id, zone, assembler_.sites.generation(), assembler_.site(call)};
    }
    site = known.site;
  }
  assembler_.clock_readings += 2;
  if (site != unwanted && process_.gate.is_open_at(interval.end)) {
    // A hidden build only stands for the time that it took, whatever came of it.
    const bool has_failed =
        (interval.header.detail & record::failed_call) != 0 && !assembler_.sites.is_hidden(site);
    assembler_.add_span(site, has_failed ? Status::failed : Status::timed, interval.begin,
                        interval.end);
  }
}

}  // namespace kernlap::collect
