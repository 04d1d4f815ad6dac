#include "collect/activity_join.hpp"

#include <algorithm>
#include <utility>

#include "collect/command_site.hpp"

namespace kernlap::collect {
namespace {

/// Whether a call with these flags of an Issue returned only once this command had ended.
bool call_waited_for(const model::Site& command, std::uint16_t issue_flags) {
  // A call that takes any two addresses cannot know its direction, and within a device it does not
  // block.
  if (command.kind != model::Kind::transfer || command.direction == model::Direction::on_device) {
    return false;
  }
  const bool goes_to_pageable_memory = command.direction == model::Direction::to_host &&
                                       (command.flags & model::Site::pageable) != 0;
  return (issue_flags & record::Issue::blocking) != 0 ||
         ((issue_flags & record::Issue::blocks_if_pageable) != 0 && goes_to_pageable_memory);
}

}  // namespace

ActivityJoin::Call* ActivityJoin::find(std::uint32_t correlation) {
  if (recent_.empty()) [[unlikely]] {
    recent_.resize(std::size_t{1} << 15);
    sites_.resize(1024);
  }
  if (Call& call = recent_[correlation & (recent_.size() - 1)];
      call.correlation == correlation && correlation != 0) [[likely]] {
    return &call;
  }
  const auto found = older_.find(correlation);
  return found != older_.end() ? &found->second : nullptr;
}

void ActivityJoin::store(const Call& call) {
  Call& slot = recent_[call.correlation & (recent_.size() - 1)];
  if (!slot.was_joined || slot.has_several) {
    older_.emplace_hint(older_.end(), slot.correlation, slot);
    if (constexpr std::size_t max_older = std::size_t{1} << 18; older_.size() > max_older) {
      give_up(older_.begin()->second);
      older_.erase(older_.begin());
    }
  }
  slot = call;
}

void ActivityJoin::issue(const record::Issue& issue, const model::Site& site) {
  const std::uint16_t flags = issue.header.detail;
  const bool is_wanted = gate_.is_open_at(issue.end);
  assembler_.clock_readings += 2;
  if ((flags & record::Issue::refused) != 0) {
    model::Site refused = site;
    refused.flags |= model::Site::refused;
    if (const SitePool::Index index = assembler_.site(refused); is_wanted && index != unwanted) {
      assembler_.add_untimed(index, model::Status::failed, issue.begin, issue.end);
    }
    return;
  }
  const auto correlation = static_cast<std::uint32_t>(issue.correlation);
  if (find(correlation) != nullptr) {
    return;  // its activity could wait no longer
  }
  SitePool::Index held = unwanted;
  if (is_wanted && (flags & record::Issue::certain) != 0) {
    // A hidden launch is not held, so that it is never counted as unfinished or dropped.
    if (const SitePool::Index index = assembler_.site(site); !assembler_.sites.is_hidden(index)) {
      held = index;
      assembler_.sites.hold(held);
    }
  }
  store({.begin = issue.begin,
         .end = issue.end,
         .correlation = correlation,
         .call = site.call,
         .thread = site.thread,
         .zone = site.zone,
         .held = held,
         .is_wanted = is_wanted,
         .was_joined = false,
         .has_several = (flags & record::Issue::several) != 0,
         .blocks = static_cast<std::uint8_t>(
             flags & (record::Issue::blocking | record::Issue::blocks_if_pageable))});
}

SitePool::Index ActivityJoin::site_of(const record::Activity& activity, std::size_t size_count,
                                      const Call& call) {
  const std::uint32_t flags = call.was_joined ? model::Site::shares_call : 0;
  const auto pair = [](std::uint64_t high, std::uint64_t low) { return high << 32 | low; };
  // Plain numbers, not an array: wide loads of an array would wait for its narrower stores.
  const std::uint64_t what = pair(activity.header.id, activity.queue);
  const std::uint64_t who = pair(call.call, call.thread);
  static_assert(record::Issue::blocking == 8 && record::Issue::blocks_if_pageable == 16 &&
                    model::Site::shares_call == 64,
                "the flags and a count of at most 6 share one word");
  const std::uint64_t where = pair(call.zone, flags | call.blocks | size_count);
  const auto& sizes = activity.sizes;
  const std::uint64_t hash =
      what + (what >> 27) + (3 * who) + (where >> 20) + (sizes[0] << 9) + (sizes[2] << 17);
  KnownSite& known = sites_[(hash * 0x9e3779b97f4a7c15 >> 40) & (sites_.size() - 1)];
  std::uint64_t differs = (what ^ known.key[0]) | (who ^ known.key[1]) | (where ^ known.key[2]);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    differs |= sizes[index] ^ known.sizes[index];
  }
  if (differs != 0 || known.generation != assembler_.sites.generation()) [[unlikely]] {
    model::Site site = command_site(definitions_, activity.header.id, activity.queue,
                                    std::span(activity.sizes).first(size_count));
    site.flags |= flags;
    if (call_waited_for(site, call.blocks)) {
      site.flags |= model::Site::blocking;
    }
    site.call = call.call;
    site.thread = call.thread;
    site.zone = call.zone;
    known = {{what, who, where}, sizes, assembler_.sites.generation(), assembler_.site(site)};
  }
  return known.site;
}

void ActivityJoin::join(const record::Activity& activity, std::size_t size_count, Call& call) {
  SitePool::Index site = unwanted;
  if (call.is_wanted) [[likely]] {
    site = site_of(activity, size_count, call);
  } else if (const auto end_ns = static_cast<std::int64_t>(activity.stamps.end_ns);
             end_ns > 0 && call.end != model::missing &&
             gate_.opens_between(call.end, assembler_.ticks.to_tick(end_ns))) {
    // Its call was not recorded, but it keeps the device busy in a stretch that is.
    site = assembler_.hidden_site(command_site(definitions_, activity.header.id, activity.queue,
                                               std::span(activity.sizes).first(size_count)));
  }
  call.was_joined = true;
  if (call.held != unwanted) {
    assembler_.sites.release(std::exchange(call.held, unwanted));
  }
  if (site != unwanted) {
    assembler_.add_stamped(site, call.begin, call.end, activity.stamps,
                           activity.header.detail == record::Activity::at_exit);
  }
}

void ActivityJoin::activity(const record::Activity& activity, std::size_t size_count) {
  Call* call = find(activity.correlation);
  if (call == nullptr) [[unlikely]] {
    early_.push_back({activity, size_count, base::monotonic_ns()});
    return;
  }
  join(activity, size_count, *call);
  if (!call->has_several && !older_.empty()) {
    older_.erase(activity.correlation);
  }
}

void ActivityJoin::settle_early(std::int64_t alone_before_ns) {
  for (const Early& early : std::exchange(early_, {})) {
    if (find(early.activity.correlation) != nullptr) {
      activity(early.activity, early.size_count);
    } else if (constexpr std::size_t max_early = 16384;
               early.since_ns >= alone_before_ns && early_.size() < max_early) {
      early_.push_back(early);
    } else {
      Call none{.correlation = early.activity.correlation,
                .is_wanted = gate_.is_open_at(assembler_.ticks.now())};
      store(none);
      join(early.activity, early.size_count, none);
    }
  }
}

void ActivityJoin::end_pass() {
  // A call is recorded when it returns, which may be after its kernel has ended.
  constexpr std::int64_t patience_ns = 500'000'000;
  if (!early_.empty()) {
    settle_early(base::monotonic_ns() - patience_ns);
  }
}

void ActivityJoin::give_up(Call& call) {
  if (call.held == unwanted) {
    return;
  }
  if (definitions_.has_dropped_activities()) {
    ++assembler_.progress.dropped_kernels;
  } else {
    assembler_.add_untimed(call.held, model::Status::unfinished, call.begin, call.end);
  }
  assembler_.sites.release(std::exchange(call.held, unwanted));
}

void ActivityJoin::finish() {
  settle_early(model::time_limit_ns);
  for (auto& [correlation, call] : older_) {
    give_up(call);
  }
  for (Call& call : recent_) {
    give_up(call);
  }
}

}  // namespace kernlap::collect
