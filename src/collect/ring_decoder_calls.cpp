// The part of a RingDecoder that reads an API's calls, their work and their dependencies.
#include <bit>

#include "base/cache.hpp"
#include "collect/load.hpp"
#include "collect/ring_decoder.hpp"
#include "model/kinds.hpp"

namespace kernlap::collect {
namespace {

using record::CallRecord;
using record::OwnedWork;

/// The back end and the queue of a call, which the cache compares as one word.
struct BackendAndQueue {
  record::Id backend;
  record::Id queue;
};
static_assert(offsetof(CallRecord, queue) == offsetof(CallRecord, backend) + sizeof(record::Id));

/// Likewise.
struct StackAndDevice {
  record::Id stack;
  record::Id device;
};
static_assert(offsetof(CallRecord, device) == offsetof(CallRecord, stack) + sizeof(record::Id));

}  // namespace

/// Works out the rest of an entry from its key.
[[gnu::noinline]] void RingDecoder::fill_cached_call(CachedCall& cached, std::size_t size_count) {
  DefinitionTable& definitions = process_.definitions;
  const auto header = std::bit_cast<record::Header>(cached.header);
  const auto [backend, queue] = std::bit_cast<BackendAndQueue>(cached.backend_and_queue);
  const auto [stack, device] = std::bit_cast<StackAndDevice>(cached.stack_and_device);
  const auto owns = static_cast<OwnedWork>(header.detail & CallRecord::owned_work_mask);
  const auto flags = static_cast<std::uint16_t>(header.detail & ~CallRecord::owned_work_mask);
  cached.generation = assembler_.sites.generation();
  cached.table = &process_.work.calls_of(backend);
  cached.kept = {.flags = flags, .owns = owns, .is_recorded = true};

  model::Site site;
  if (owns == OwnedWork::none) {
    site = definitions.site_of(header.id);
    if (site.kind == model::Kind::call) {
      site.device = definitions.device_in_catalog(device);
      site.flags |= size_count != 0 ? model::Site::has_value : 0;
    } else if (site.kind != model::Kind::build) {
      site.kind = model::Kind::wait;
    }
    site.queue = definitions.queue(queue).queue;
  } else if (owns == OwnedWork::as_described) {
    site = definitions.command_site(header.id, queue, std::span(cached.sizes).first(size_count));
    cached.kept.device = &definitions.queue(queue).device;
    if ((flags & CallRecord::blocking) != 0) {
      site.flags |= model::Site::blocking;
    }
    if ((flags & CallRecord::shares_call) != 0) {
      site.flags |= model::Site::shares_call;
    }
  } else {
    const std::span sizes = std::span(cached.sizes).first(size_count);
    site = sizes.empty() ? definitions.site_of(header.id)
                         : definitions.command_site(header.id, queue, sizes);
    // The flags also tell a copy whose definition was lost.
    constexpr std::uint16_t of_a_copy = CallRecord::blocking | CallRecord::blocks_if_pageable;
    if (site.kind != model::Kind::kernel || (flags & of_a_copy) != 0) {
      site.kind = model::Kind::transfer;
    }
  }
  if (owns != OwnedWork::none && (flags & CallRecord::failed) != 0) {
    site.flags |= model::Site::refused;
  }
  site.thread = thread();
  site.zone = cached.zone;
  site.stack = definitions.stack(stack);
  definitions.apply_kernel_label(site);

  cached.site = assembler_.site(site);
  cached.hidden_site = owns == OwnedWork::as_described ? assembler_.hidden_site(site) : unwanted;
  cached.kept.name = site.call;
  cached.kept.thread = site.thread;
  cached.kept.zone = site.zone;
  cached.kept.stack = site.stack;
  // A hidden launch that does not describe its kernel is not held, so that it is never counted as
  // dropped.
  const bool is_shown = cached.site != unwanted && !assembler_.sites.is_hidden(cached.site);
  if (owns == OwnedWork::as_described || (owns == OwnedWork::one_kernel && is_shown)) {
    cached.kept.held_site = cached.site;
  }
}

inline const RingDecoder::CachedCall& RingDecoder::cached_call(std::span<const std::byte> record,
                                                               model::Id zone) {
  const auto header = load<std::uint64_t>(record.data());
  const auto backend_and_queue = load<std::uint64_t>(&record[offsetof(CallRecord, backend)]);
  const auto stack_and_device = load<std::uint64_t>(&record[offsetof(CallRecord, stack)]);
  const std::span<const std::byte> sizes = record.subspan(sizeof(CallRecord));
  const std::size_t size_count = sizes.size() / record::word_bytes;
  const auto size_at = [&](std::size_t index) {
    return load<std::uint64_t>(&sizes[index * record::word_bytes]);
  };

  std::uint64_t key =
      (header >> 32) + (backend_and_queue >> 20) + (zone << 20) + (stack_and_device << 10);
  for (std::size_t index = 0; index < size_count; ++index) {
    key = (key * 31) + size_at(index);
  }
  CachedCall& cached = cached_calls_[(key * 0x9e3779b97f4a7c15 >> 40) % cached_calls_.size()];
  std::uint64_t differs = (cached.header ^ header) |
                          (cached.backend_and_queue ^ backend_and_queue) |
                          (cached.stack_and_device ^ stack_and_device) | (cached.zone ^ zone) |
                          (cached.generation ^ assembler_.sites.generation());
  for (std::size_t index = 0; index < size_count; ++index) {
    differs |= cached.sizes[index] ^ size_at(index);
  }
  if (differs != 0) [[unlikely]] {
    cached = {.header = header,
              .backend_and_queue = backend_and_queue,
              .stack_and_device = stack_and_device,
              .zone = zone};
    for (std::size_t index = 0; index < size_count; ++index) {
      cached.sizes[index] = size_at(index);
    }
    fill_cached_call(cached, size_count);
  }
  return cached;
}

/// A wait, a build or an allocation becomes a span. A launch that the driver refused becomes a
/// failed command.
inline void RingDecoder::add_call_without_work(const CachedCall& cached, const CallTimes& times) {
  if (cached.kept.owns != OwnedWork::none) {
    assembler_.add_untimed(cached.site, model::Status::failed, times);
    return;
  }
  // A hidden build only stands for the time that it took, whatever came of it.
  const bool has_failed =
      (cached.kept.flags & CallRecord::failed) != 0 && !assembler_.sites.is_hidden(cached.site);
  const Assembler::TimeSpan time = assembler_.to_ns(times.begin, times.end);
  assembler_.add_span({.site = cached.site,
                       .status = has_failed ? model::Status::failed : model::Status::timed,
                       .begin_ns = time.begin_ns,
                       .end_ns = time.end_ns,
                       .value = static_cast<double>(static_cast<std::int64_t>(cached.sizes[0])),
                       .id = times.id});
}

bool RingDecoder::read_call(std::span<const std::byte> record) {
  if (record.size() < sizeof(CallRecord) ||
      record.size() > sizeof(CallRecord) + sizeof(record::Sizes)) {
    return false;
  }
  // A call with sizes is longer than the one cache line that is fetched ahead for each record.
  base::prefetch_for_reading(&record.back());
  const CallTimes times{load<model::CallId>(&record[offsetof(CallRecord, id)]),
                        load<Ticks>(&record[offsetof(CallRecord, begin)]),
                        load<Ticks>(&record[offsetof(CallRecord, end)])};
  const CachedCall& cached = cached_call(record, zone_at(times.begin));
  assembler_.clock_readings += 2;
  const bool is_recorded = process_.window.is_open_at(times.end);
  const bool enqueues = cached.kept.owns != OwnedWork::none;
  if (enqueues) {
    zones_.note_command();
  }
  if (enqueues && (cached.kept.flags & CallRecord::failed) == 0) {
    if (is_recorded) [[likely]] {
      process_.work.add_call(*cached.table, cached.kept, times);
    } else {
      KeptCall hidden = cached.kept;
      hidden.is_recorded = false;
      hidden.held_site = cached.hidden_site;
      process_.work.add_call(*cached.table, hidden, times);
    }
  } else if (is_recorded && cached.site != unwanted) {
    add_call_without_work(cached, times);
  }
  return true;
}

bool RingDecoder::read_work(std::span<const std::byte> record) {
  using record::WorkPiece;
  using record::WorkRecord;
  if (record.size() < sizeof(WorkRecord)) {
    return false;
  }
  const auto head = load<WorkRecord>(record.data());
  const std::uint16_t size_count = head.header.detail & WorkRecord::size_count_mask;
  const std::size_t first_piece = sizeof(WorkRecord) + (size_count * record::word_bytes);
  if (size_count > record::max_sizes || record.size() < first_piece ||
      (record.size() - first_piece) % sizeof(WorkPiece) != 0) {
    return false;
  }

  WorkDescription work{.backend = head.backend,
                       .operation = head.header.id,
                       .queue = head.queue,
                       .flags = head.header.detail,
                       .size_count = size_count,
                       .observed = head.observed};
  for (std::size_t index = 0; index < size_count; ++index) {
    work.sizes[index] =
        load<std::uint64_t>(&record[sizeof(WorkRecord) + (index * record::word_bytes)]);
  }
  if ((work.flags & WorkRecord::device_clock) != 0) {
    work.observed_ns = assembler_.ticks.to_ns(work.observed);
  }
  assembler_.spent_ticks += head.spent_ticks;

  CallTable& calls = process_.work.calls_of(work.backend);
  std::uint32_t failed_pieces = head.failed_pieces;
  for (std::size_t offset = first_piece; offset < record.size(); offset += sizeof(WorkPiece)) {
    base::prefetch_for_reading(&record[offset]);
    process_.work.add_work(calls, work, load<WorkPiece>(&record[offset]), (failed_pieces & 1) != 0);
    failed_pieces >>= 1;
  }
  return true;
}

void RingDecoder::read_dependency(const record::DependencyRecord& record) {
  const auto kind = static_cast<model::DependencyKind>(record.header.detail);
  if (model::is_known(kind) && process_.window.is_open_at(record.tick)) {
    assembler_.add_dependency({.kind = kind,
                               .backend = process_.definitions.backend(record.header.id),
                               .process = process_.definitions.process(),
                               .waiter = record.waiter,
                               .awaited = record.awaited});
  }
}

}  // namespace kernlap::collect
