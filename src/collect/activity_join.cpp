#include "collect/activity_join.hpp"

#include <algorithm>
#include <utility>

namespace kernlap::collect {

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

void ActivityJoin::issue(const record::Issue& issue, const trace::Site& site) {
  const std::uint16_t flags = issue.header.detail;
  const bool is_wanted = gate_.is_open_at(issue.end);
  assembler_.clock_readings += 2;
  if ((flags & record::Issue::refused) != 0) {
    trace::Site refused = site;
    refused.flags |= trace::Site::refused;
    if (const SitePool::Index index = assembler_.site(refused); is_wanted && index != unwanted) {
      assembler_.add_untimed(index, trace::Status::failed, issue.begin, issue.end);
    }
    return;
  }
  const auto correlation = static_cast<std::uint32_t>(issue.correlation);
  if (find(correlation) != nullptr) {
    return;  // its activity could wait no longer
  }
  const SitePool::Index held =
      is_wanted && (flags & record::Issue::certain) != 0 ? assembler_.site(site) : unwanted;
  if (held != unwanted) {
    assembler_.sites.hold(held);
  }
  store({issue.begin, issue.end, correlation, site.call, site.thread, site.zone, held, is_wanted,
         false, (flags & record::Issue::several) != 0});
}

SitePool::Index ActivityJoin::site_of(const record::Activity& activity, std::size_t size_count,
                                      const Call& call) {
  const std::uint32_t flags = call.was_joined ? trace::Site::shares_call : 0;
  const auto pair = [](std::uint64_t high, std::uint64_t low) { return high << 32 | low; };
  // Plain numbers, not an array: wide loads of an array would wait for its narrower stores.
  const std::uint64_t what = pair(activity.header.id, activity.queue);
  const std::uint64_t who = pair(call.call, call.thread);
  const std::uint64_t where = pair(call.zone, flags + size_count);
  const auto& sizes = activity.sizes;
  const std::uint64_t hash =
      what + (what >> 27) + (3 * who) + (where >> 20) + (sizes[0] << 9) + (sizes[2] << 17);
  KnownSite& known = sites_[(hash * 0x9e3779b97f4a7c15 >> 40) & (sites_.size() - 1)];
  std::uint64_t differs = (what ^ known.key[0]) | (who ^ known.key[1]) | (where ^ known.key[2]);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    differs |= sizes[index] ^ known.sizes[index];
  }
  if (differs != 0 || known.generation != assembler_.sites.generation()) [[unlikely]] {
    const DefinitionTable::QueueEntry& queue = definitions_.queue(activity.queue);
    trace::Site site = definitions_.site_of(activity.header.id);
    site.flags |= flags;
    site.call = call.call;
    site.thread = call.thread;
    site.zone = call.zone;
    site.queue = queue.queue;
    site.device = queue.device->device;
    set_sizes(site, std::span(activity.sizes).first(size_count));
    known = {{what, who, where}, sizes, assembler_.sites.generation(), assembler_.site(site)};
  }
  return known.site;
}

void ActivityJoin::join(const record::Activity& activity, std::size_t size_count, Call& call) {
  const SitePool::Index site = call.is_wanted ? site_of(activity, size_count, call) : unwanted;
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
    early_.push_back({activity, size_count, platform::monotonic_ns()});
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
    settle_early(platform::monotonic_ns() - patience_ns);
  }
}

void ActivityJoin::give_up(Call& call) {
  if (call.held == unwanted) {
    return;
  }
  if (definitions_.has_dropped_activities()) {
    ++assembler_.progress.dropped_kernels;
  } else {
    assembler_.add_untimed(call.held, trace::Status::unfinished, call.begin, call.end);
  }
  assembler_.sites.release(std::exchange(call.held, unwanted));
}

void ActivityJoin::finish() {
  settle_early(trace::time_limit_ns);
  for (auto& [correlation, call] : older_) {
    give_up(call);
  }
  for (Call& call : recent_) {
    give_up(call);
  }
}

}  // namespace kernlap::collect
