#include "collect/work_join.hpp"

#include <span>
#include <utility>

namespace kernlap::collect {
namespace {

using record::OwnedWork;
using record::WorkRecord;

bool has_flag(const WorkDescription& work, std::uint16_t flag) {
  return (work.flags & flag) != 0;
}

/// Whether a call with these flags returned only once this command had ended.
bool call_waited_for(const model::Site& command, std::uint16_t call_flags) {
  // A call that takes any two addresses cannot know its direction, and within a device it does not
  // block.
  if (command.kind != model::Kind::transfer || command.direction == model::Direction::on_device) {
    return false;
  }
  const bool goes_to_pageable_memory = command.direction == model::Direction::to_host &&
                                       (command.flags & model::Site::pageable) != 0;
  return (call_flags & record::CallRecord::blocking) != 0 ||
         ((call_flags & record::CallRecord::blocks_if_pageable) != 0 && goes_to_pageable_memory);
}

}  // namespace

inline SitePool::Index WorkJoin::own_site_of(const WorkDescription& work, const KeptCall& call) {
  if (cached_sites_.empty()) [[unlikely]] {
    cached_sites_.resize(1024);
  }
  const auto pair = [](std::uint64_t high, std::uint64_t low) { return high << 32 | low; };
  // These are plain numbers, not an array: wide loads of an array would wait for its narrow stores.
  const std::uint64_t what = pair(work.operation, work.queue);
  const std::uint64_t who = pair(call.name, call.thread);
  const std::uint64_t how =
      pair(call.zone, std::uint32_t{call.flags} << 16 | std::uint32_t{work.size_count} << 1 |
                          (call.has_had_work ? 1U : 0U));
  // A kernel that comes without sizes has those of its launch.
  const SitePool::Index launch = work.size_count == 0 ? call.held_site : unwanted;
  const std::uint64_t whence = pair(launch, call.stack);
  const std::uint64_t hash = what + (what >> 27) + (3 * who) + (whence << 13) + (whence >> 25) +
                             (how >> 20) + (work.sizes[0] << 9) + (work.sizes[2] << 17);
  CachedSite& cached =
      cached_sites_[(hash * 0x9e3779b97f4a7c15 >> 40) & (cached_sites_.size() - 1)];
  std::uint64_t differs = (what ^ cached.key[0]) | (who ^ cached.key[1]) | (how ^ cached.key[2]) |
                          (whence ^ cached.key[3]);
  for (std::size_t index = 0; index < work.sizes.size(); ++index) {
    differs |= work.sizes[index] ^ cached.sizes[index];
  }
  if (differs != 0 || cached.generation != assembler_.sites.generation()) [[unlikely]] {
    model::Site site = definitions_.command_site(work.operation, work.queue,
                                                 std::span(work.sizes).first(work.size_count));
    if (call.has_had_work) {
      site.flags |= model::Site::shares_call;
    }
    if (call_waited_for(site, call.flags)) {
      site.flags |= model::Site::blocking;
    }
    site.call = call.name;
    site.thread = call.thread;
    site.zone = call.zone;
    site.stack = call.stack;
    if (launch != unwanted && site.kind == model::Kind::kernel) {
      site.dimensions = assembler_.sites[launch].dimensions;
      site.global = assembler_.sites[launch].global;
      site.local = assembler_.sites[launch].local;
    }
    definitions_.apply_kernel_label(site);
    cached = {
        {what, who, how, whence}, work.sizes, assembler_.sites.generation(), assembler_.site(site)};
  }
  return cached.site;
}

/// For work whose call was not recorded: whether it keeps its device busy in a stretch that is.
bool WorkJoin::reaches_recorded_time(const KeptCall& call, const WorkDescription& work,
                                     const record::Stamps& stamps) const {
  if (call.times.end == record::no_ticks) {
    return false;
  }
  if (has_flag(work, WorkRecord::device_clock)) {
    return window_.opens_between(call.times.end, work.observed);
  }
  const auto end_ns = static_cast<std::int64_t>(stamps.end_ns);
  return end_ns > 0 && window_.opens_between(call.times.end, assembler_.ticks.to_ticks(end_ns));
}

/// Makes the command of one piece of work, and gives up the call's hold on its site.
[[gnu::always_inline]] inline void WorkJoin::join(const KeptCall& call, const WorkDescription& work,
                                                  const record::Stamps& stamps, bool has_failed) {
  const bool is_described = call.owns == OwnedWork::as_described;
  const bool is_wanted = call.is_recorded || reaches_recorded_time(call, work, stamps);

  // From here on, `site` is held unless it is unwanted.
  SitePool::Index site = call.held_site;
  if (!is_described || !is_wanted) {
    if (site != unwanted) {
      assembler_.sites.release(site);
    }
    if (!is_wanted) {
      return;
    }
    site = call.is_recorded
               ? own_site_of(work, call)
               : assembler_.hidden_site(definitions_.command_site(
                     work.operation, work.queue, std::span(work.sizes).first(work.size_count)));
    if (site != unwanted) {
      assembler_.sites.hold(site);
    }
  }
  if (site == unwanted) [[unlikely]] {
    return;
  }

  if (has_failed) [[unlikely]] {
    assembler_.add_untimed(site, model::Status::failed, call.times);
    assembler_.sites.release(site);
  } else if (has_flag(work, WorkRecord::device_clock)) {
    const auto& device = is_described ? *call.device : definitions_.queue(work.queue).device;
    assembler_.add_on_device_clock(device, site, call.times, work.observed_ns, stamps);
  } else {
    assembler_.add_on_host_clock(site, call.times, stamps, has_flag(work, WorkRecord::at_exit));
    assembler_.sites.release(site);
  }
}

bool WorkJoin::join_if_call_is_known(CallTable& calls, const WorkDescription& work,
                                     const record::WorkPiece& piece, bool has_failed) {
  KeptCall* call = calls.find(piece.call);
  if (call == nullptr || (call->has_had_work && call->owns == OwnedWork::as_described))
      [[unlikely]] {
    return false;
  }
  join(*call, work, piece.stamps, has_failed);
  call->held_site = unwanted;
  calls.note_work(*call);
  return true;
}

void WorkJoin::wait_for_call(const WorkDescription& work, const record::WorkPiece& piece,
                             bool has_failed) {
  const EarlyWork early{work, piece, has_failed, pass_, base::monotonic_ns()};
  if (piece.call != 0) {
    early_work_.push_back(early);
  } else if (!has_flag(work, WorkRecord::described_by_call)) {
    join_without_call(early);
  }
}

void WorkJoin::join_without_call(const EarlyWork& work) {
  KeptCall absent{.times = {.id = work.piece.call},
                  .owns = OwnedWork::usually_one,
                  .is_recorded = window_.is_open_at(assembler_.ticks.now())};
  join(absent, work.description, work.piece.stamps, work.has_failed);
  // Further pieces of the same call need not wait, and the call is not awaited if it still comes.
  if (work.piece.call != 0) {
    absent.has_had_work = true;
    keep(calls_of(work.description.backend), absent, absent.times);
  }
}

void WorkJoin::settle_early_work(std::int64_t alone_before_ns) {
  constexpr std::size_t max_early_work = 16384;
  for (const EarlyWork& work : std::exchange(early_work_, {})) {
    if (join_if_call_is_known(calls_of(work.description.backend), work.description, work.piece,
                              work.has_failed)) {
      continue;
    }
    if (has_flag(work.description, WorkRecord::described_by_call)) {
      // Such a call is written before its work, so it is at most one pass behind. If it has not
      // come by then, it was made before this reader attached, and nothing is known of the work.
      if (work.pass == pass_) {
        early_work_.push_back(work);
      }
    } else if (work.since_ns >= alone_before_ns && early_work_.size() < max_early_work) {
      early_work_.push_back(work);
    } else {
      join_without_call(work);
    }
  }
}

void WorkJoin::end_pass() {
  // A call is recorded when it returns, which may be after its work has ended.
  constexpr std::int64_t longest_wait_ns = 500'000'000;
  if (!early_work_.empty()) {
    settle_early_work(base::monotonic_ns() - longest_wait_ns);
  }
  ++pass_;
}

void WorkJoin::give_up(const KeptCall& call) {
  if (call.held_site == unwanted) {
    return;
  }
  if (call.owns == OwnedWork::one_kernel && definitions_.has_dropped_work()) {
    ++assembler_.progress.dropped_kernels;
  } else {
    assembler_.add_untimed(call.held_site, model::Status::unfinished, call.times);
  }
  assembler_.sites.release(call.held_site);
}

void WorkJoin::finish() {
  settle_early_work(model::time_limit_ns);
  for (auto& [backend, calls] : calls_by_backend_) {
    for (const KeptCall& call : calls.take_awaited()) {
      give_up(call);
    }
  }
}

}  // namespace kernlap::collect
