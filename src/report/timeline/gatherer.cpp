#include "report/timeline/gatherer.hpp"

#include <algorithm>
#include <utility>

#include "analyze/findings/review.hpp"
#include "model/kinds.hpp"

namespace kernlap::report::timeline {
namespace {

using analyze::IdleCause;
using model::Kind;
using model::missing;
using model::Status;

Style style_of_site(const model::Site& site) {
  switch (site.kind) {
    case Kind::kernel:
      return Style::kernel;
    case Kind::transfer:
      return Style::transfer;
    case Kind::build:
      return Style::build;
    case Kind::wait:
      return Style::wait;
    case Kind::range:
      return (site.flags & model::Site::unnested) != 0 ? Style::range : Style::zone;
    case Kind::instant:
      return Style::mark;
    case Kind::unrecorded:
      return Style::unrecorded;
    case Kind::host_sample:
      return Style::sample;
    case Kind::call:
      return Style::call;
    case Kind::counter:
      break;
  }
  return Style::none;
}

/// All zones past a certain depth share a lane.
std::uint32_t depth_of_zone(const model::Catalog& catalog, model::Id zone) {
  constexpr std::uint32_t max_depth = 24;
  std::uint32_t depth = 0;
  for (; zone != 0 && depth < max_depth; zone = catalog.zones[zone].parent) {
    ++depth;
  }
  return depth;
}

}  // namespace

Gatherer::Gatherer(analyze::Grouping grouping, SliceStore store)
    : builder_(grouping), store_(std::move(store)) {
  builder_.set_gap_listener(
      [this](model::Id device, std::int64_t begin_ns, std::int64_t end_ns, IdleCause cause) {
        add_gap(device, {begin_ns, end_ns}, cause);
      });
}

void Gatherer::begin_run(const model::Catalog& catalog, const model::RunFacts& facts) {
  origin_ns_ = facts.axis_start_ns;
  run_legend_.emplace(legend_, runs_++);
  last_ends_ns_.clear();
  builds_.clear();
  last_unrecorded_ns_ = missing;
  builder_.begin_run(catalog, facts);
}

Gatherer::Target Gatherer::target_of(const model::Catalog& catalog, const model::Site& site) {
  const Style style = style_of_site(site);
  RunLegend& legend = *run_legend_;
  if (style == Style::none) {
    return {.is_shown = false};
  }
  if (style == Style::unrecorded) {
    return {.lane = legend.lane(style, 0)};
  }
  Target target{.label = legend.draft_label(site, Status::timed)};
  if (model::is_device_command(site.kind)) {
    const bool blocks = (site.flags & model::Site::blocking) != 0;
    target.lane = legend.lane(style, site.device, site.queue);
    target.call_lane = legend.lane(blocks ? Style::wait : Style::call, site.thread);
  } else {
    const std::uint32_t depth = style == Style::zone ? depth_of_zone(catalog, site.zone) : 0;
    target.lane = legend.lane(style, site.thread, depth);
  }
  return target;
}

Stretch Gatherer::on_axis(std::int64_t begin_ns, std::int64_t end_ns) const {
  const auto counted_from_origin = [&](std::int64_t time_ns) {
    return std::clamp(time_ns - origin_ns_, -latest_time_ns, latest_time_ns);
  };
  return {counted_from_origin(begin_ns), counted_from_origin(std::max(begin_ns, end_ns))};
}

void Gatherer::add_slice(const Slice& slice) {
  if (slice.lane != 0) {
    store_.add(slice);
  } else {
    ++legend_.events_without_lane;
  }
}

void Gatherer::add_command(const model::Site& site, const model::Command& command, Target& target) {
  const bool has_call = command.call_begin_ns != missing && target.call_lane != 0;
  const Stretch call = has_call ? on_axis(command.call_begin_ns, command.call_end_ns) : Stretch{};
  if (command.status == Status::timed) {
    target.last_end_ns = std::max(target.last_end_ns, command.end_ns);
    add_slice({.time = on_axis(command.start_ns, command.end_ns),
               .call = call,
               .lane = target.lane,
               .label = target.label,
               .call_lane = has_call ? target.call_lane : 0,
               .owns_call = has_call && (site.flags & model::Site::shares_call) == 0});
  } else if (has_call) {
    // The command has no place on its queue, so its call tells of it.
    add_slice({.time = call,
               .lane = target.call_lane,
               .label = run_legend_->draft_label(site, command.status)});
  }
}

void Gatherer::add_span(const model::Site& site, const model::Span& span, const Target& target) {
  // Such a call only notes what a framework's own allocator handed out.
  const bool is_note = site.kind == Kind::call && (site.flags & model::Site::has_value) != 0 &&
                       span.end_ns == span.begin_ns;
  if (!target.is_shown || is_note) {
    return;
  }
  const std::int64_t end_ns = span.end_ns != missing ? span.end_ns : model::time_limit_ns;
  if (site.kind == Kind::unrecorded) {
    last_unrecorded_ns_ = std::max(last_unrecorded_ns_, span.begin_ns);
  } else if (site.kind == Kind::build && span.status == Status::timed) {
    constexpr std::ptrdiff_t max_builds = 1 << 15;
    if (std::ssize(builds_) == max_builds) {
      builds_.erase(builds_.begin(), builds_.begin() + (max_builds / 2));
    }
    builds_.push_back({span.begin_ns, end_ns});
  }
  add_slice({.time = on_axis(span.begin_ns, end_ns),
             .lane = target.lane,
             .label = span.status == Status::timed ? target.label
                                                   : run_legend_->draft_label(site, span.status)});
}

void Gatherer::add_gap(model::Id device, Stretch time, IdleCause cause) {
  if (time.length_ns() <= 0) {
    return;
  }
  const Slice gap{.time = on_axis(time.begin_ns, time.end_ns),
                  .lane = run_legend_->lane(Style::gap, device, static_cast<std::uint32_t>(cause))};
  if (open_gap_ && open_gap_->lane == gap.lane && open_gap_->time.end_ns == gap.time.begin_ns) {
    open_gap_->time.end_ns = gap.time.end_ns;
    return;
  }
  add_open_gap();
  open_gap_ = gap;
}

void Gatherer::add_open_gap() {
  if (open_gap_) {
    add_slice(*open_gap_);
    open_gap_.reset();
  }
}

void Gatherer::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  builder_.on_batch(catalog, batch);
  targets_.clear();
  for (const model::Site& site : batch.sites) {
    targets_.push_back(target_of(catalog, site));
  }
  for (const model::Command& command : batch.commands) {
    add_command(batch.sites[command.site], command, targets_[command.site]);
  }
  for (const model::Span& span : batch.spans) {
    add_span(batch.sites[span.site], span, targets_[span.site]);
  }
  for (std::size_t site = 0; site < targets_.size(); ++site) {
    if (const std::int64_t end_ns = targets_[site].last_end_ns; end_ns != missing) {
      std::int64_t& last_ns =
          last_ends_ns_.try_emplace(batch.sites[site].device, end_ns).first->second;
      last_ns = std::max(last_ns, end_ns);
    }
  }
}

void Gatherer::add_last_gaps(const model::RunFacts& facts) {
  const std::int64_t end_ns =
      std::min(facts.end_ns.value_or(facts.start_ns),
               facts.progress.unrecorded_since_ns.value_or(model::time_limit_ns));
  std::ranges::sort(builds_, {}, &Stretch::begin_ns);
  for (auto [device, dry_ns] : last_ends_ns_) {
    const bool is_exit = analyze::shows_end_of_program(facts) && last_unrecorded_ns_ < dry_ns;
    const IdleCause cause = is_exit ? IdleCause::exit : IdleCause::unknown;
    for (const Stretch& build : builds_) {
      const Stretch part{std::max(build.begin_ns, dry_ns), std::min(build.end_ns, end_ns)};
      if (part.length_ns() > 0) {
        add_gap(device, {dry_ns, part.begin_ns}, cause);
        add_gap(device, part, IdleCause::build);
        dry_ns = part.end_ns;
      }
    }
    add_gap(device, {dry_ns, end_ns}, cause);
  }
}

void Gatherer::end_run(const model::Catalog& catalog, model::RunFacts& facts) {
  builder_.end_run(catalog, facts);
  add_last_gaps(facts);
  add_open_gap();
  if (facts.progress.unrecorded_since_ns && facts.end_ns && !facts.totals) {
    add_slice({.time = on_axis(*facts.progress.unrecorded_since_ns, *facts.end_ns),
               .lane = run_legend_->lane(Style::unrecorded, 0)});
  }
  if (!analyze::shows_start_of_program(catalog, facts)) {
    run_legend_->change_cause(IdleCause::start_up, IdleCause::unknown);
  }
  run_legend_->finish(catalog, device_numbers_, store_);
  run_legend_.reset();
}

Picture Gatherer::picture(const analyze::TraceSummary& summary) {
  if (!analyze::Review(summary).knows_idle_time()) {
    // The gaps may hold work that was lost or has no time.
    for (Lane& lane : legend_.lanes) {
      if (lane.style == Style::gap && lane.level != static_cast<std::uint32_t>(IdleCause::build)) {
        lane.level = static_cast<std::uint32_t>(IdleCause::unknown);
      }
    }
  }
  Stretch extent{latest_time_ns, 0};
  for (const analyze::RunRow& run : summary.runs) {
    if (run.shown.length_ns() > 0) {
      extent = hull_of(extent, run.shown);
    }
  }
  extent.end_ns = std::clamp<std::int64_t>(extent.end_ns, 1, latest_time_ns);
  extent.begin_ns = std::clamp<std::int64_t>(extent.begin_ns, 0, extent.end_ns - 1);
  return {legend_, store_.events(), extent, origin_ns_};
}

}  // namespace kernlap::report::timeline
