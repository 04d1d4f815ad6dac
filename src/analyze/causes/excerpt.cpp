#include "analyze/causes/excerpt.hpp"

#include <algorithm>
#include <vector>

#include "analyze/timeline/timeline_event.hpp"

namespace kernlap::analyze {
namespace {

bool is_needed_for_replay(const model::Site& site, const model::Span& span) {
  using model::Kind;
  if (span.status != model::Status::timed) {
    return false;
  }
  if (site.kind == Kind::range) {
    return span.end_ns - span.begin_ns >= shortest_marked_ns;
  }
  if (site.kind == Kind::call) {
    // A call of no length only notes what a framework's own allocator handed out.
    return (site.flags & model::Site::has_value) != 0 && span.end_ns > span.begin_ns;
  }
  return site.kind == Kind::wait || site.kind == Kind::build || site.kind == Kind::host_sample;
}

}  // namespace

void Excerpt::add(const model::Batch& batch) {
  if (is_closed_) {
    return;
  }
  if (events_.commands.empty() && events_.spans.size() > max_spans / 2) {
    // A long start-up must not take the room of what follows it.
    events_.clear();
    whole_until_ns_ = model::time_limit_ns;
  }
  constexpr std::uint32_t not_copied = ~std::uint32_t{0};
  std::vector<std::uint32_t> places(batch.sites.size(), not_copied);
  std::size_t kept = 0;
  const auto keep = [&](auto event, auto& events, std::size_t limit) {
    if (event.end_ns > whole_until_ns_) {
      return;
    }
    // Events arrive only about in order, so there is spare room for those that ended earlier.
    if (events.size() >= limit + (limit / 2)) {
      whole_until_ns_ = event.end_ns;
      return;
    }
    if (events.size() == limit) {
      whole_until_ns_ = event.end_ns;
    }
    std::uint32_t& place = places[event.site];
    if (place == not_copied) {
      place = static_cast<std::uint32_t>(events_.sites.size());
      events_.sites.push_back(batch.sites[event.site]);
    }
    event.site = place;
    events.push_back(event);
    ++kept;
  };
  for (const model::Command& command : batch.commands) {
    if (command.status == model::Status::timed) {
      keep(command, events_.commands, max_commands);
    }
  }
  for (const model::Span& span : batch.spans) {
    if (is_needed_for_replay(batch.sites[span.site], span)) {
      keep(span, events_.spans, max_spans);
    }
  }
  const std::size_t dependencies =
      std::min(batch.dependencies.size(), (4 * max_commands) - events_.dependencies.size());
  events_.dependencies.insert(
      events_.dependencies.end(), batch.dependencies.begin(),
      batch.dependencies.begin() + static_cast<std::ptrdiff_t>(dependencies));

  // Once the run has gone on for a second past the excerpt, nothing that belongs in it is expected.
  constexpr std::int64_t longest_delivery_ns = 1'000'000'000;
  is_closed_ = kept == 0 && !is_whole_run() && !events_.commands.empty() &&
               !batch.commands.empty() &&
               batch.commands.front().end_ns > whole_until_ns_ + longest_delivery_ns;
}

}  // namespace kernlap::analyze
