#include "collect/zone_stack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "collect/range_join.hpp"

namespace kernlap::collect {
namespace {

using record::ZoneStyle;

/// Each end on a thread that interleaves tasks may cost a walk over its stack, so that stack is
/// kept short. The zones beyond it are still timed.
constexpr std::size_t max_interleaved_depth = 64;

/// The zone of this name inside `parent`; but where the path has that name already, that zone.
model::Id folded_zone(CatalogBuilder& builder, model::Id parent, model::Id name) {
  const model::Table<model::Zone>& zones = builder.catalog.zones;
  for (model::Id outer = parent; outer != 0; outer = zones[outer].parent) {
    if (zones[outer].name == name) {
      return outer;
    }
  }
  return builder.zone(parent, name);
}

}  // namespace

model::Id ZoneJoin::folded(model::Id zone) {
  if (zone == 0) {
    return 0;
  }
  if (const auto known = folded_zones_.find(zone); known != folded_zones_.end()) {
    return known->second;
  }
  const model::Zone whole = assembler_.catalog.catalog.zones[zone];
  const model::Id result = folded_zone(assembler_.catalog, folded(whole.parent), whole.name);
  folded_zones_[zone] = result;
  return result;
}

void ZoneJoin::detach(std::uint32_t token, const Detached& zone) {
  const bool is_kept =
      detached_.size() < max_open_ranges && detached_.try_emplace(token, zone).second;
  if (!is_kept) {
    has_forgotten_zones_ = true;
    assembler_.progress.dropped_others += zone.is_recorded ? 1 : 0;
  }
}

bool ZoneJoin::end_detached(std::uint32_t token, Ticks tick) {
  const auto node = detached_.extract(token);
  if (!node) {
    return false;
  }
  Detached& zone = node.mapped();
  zone.site.flags = model::Site::unnested;
  zone.site.zone = folded(zone.site.zone);
  if (const SitePool::Index site = assembler_.site(zone.site);
      zone.is_recorded && site != unwanted) {
    assembler_.add_timed_span(site, zone.begin, tick);
  }
  return true;
}

void ZoneJoin::keep_end(std::uint32_t token, Ticks tick) {
  if (token == record::no_zone || !ends_.try_emplace(token, End{tick, pass_}).second) {
    warn_of_stray_end(assembler_);
  }
}

void ZoneJoin::end_pass() {
  const std::uint64_t pass = pass_++;
  if (ends_.empty()) {
    return;
  }
  for (ZoneStack* stack : stacks_) {
    stack->take_ends_of_other_threads();
  }
  std::erase_if(ends_, [&](const auto& entry) {
    const auto& [token, end] = entry;
    if (end_detached(token, end.tick)) {
      return true;
    }
    if (end.pass == pass) {  // its beginning may be in a ring that was read a moment too early
      return false;
    }
    if (token >= first_known_token_ && !has_forgotten_zones_) {
      warn_of_stray_end(assembler_);
    }
    return true;
  });
}

void ZoneJoin::finish() {
  end_pass();
  end_pass();  // no more rings will be read, so an end that waits for a second pass is a stray one
  for (const auto& [token, zone] : detached_) {
    if (zone.is_recorded) {
      add_endless_range(assembler_, zone.site, zone.begin);
    }
  }
  detached_.clear();
}

ZoneStack::ZoneStack(Assembler& assembler, ZoneJoin& join) : assembler_(assembler), join_(join) {
  join_.stacks_.insert(this);
}

ZoneStack::~ZoneStack() {
  join_.stacks_.erase(this);
}

model::Site ZoneStack::site_of(model::Id zone, bool is_nested) const {
  return {.kind = model::Kind::range,
          .flags = is_nested ? 0 : model::Site::unnested,
          .name = assembler_.catalog.catalog.zones[zone].name,
          .thread = thread_,
          .zone = zone};
}

model::Id ZoneStack::zone_inside(model::Id parent, model::Id name) const {
  return folds_paths_ ? folded_zone(assembler_.catalog, parent, name)
                      : assembler_.catalog.zone(parent, name);
}

const ZoneStack::Child& ZoneStack::child(model::Id name, model::Id thread) {
  const model::Id parent = innermost();
  Child& child = children_[(name + (parent * 37)) % children_.size()];
  if (child.name != name || child.parent != parent ||
      child.generation != assembler_.sites.generation()) [[unlikely]] {
    thread_ = thread;
    const model::Id zone = zone_inside(parent, name);
    const bool is_nested = assembler_.catalog.catalog.zones[zone].parent == parent;
    child = {.name = name,
             .parent = parent,
             .zone = zone,
             .generation = assembler_.sites.generation(),
             .site = assembler_.site(site_of(zone, is_nested)),
             .is_nested = is_nested};
  }
  return child;
}

void ZoneStack::note_token(std::uint32_t token) {
  if (record::starts_token_block(token)) [[unlikely]] {
    join_.first_known_token_ = std::min(join_.first_known_token_, token);
  }
}

void ZoneStack::begin(const Child& zone, std::uint32_t token, ZoneStyle style, Ticks tick,
                      bool is_recorded) {
  note_token(token);
  open_.push_back({tick, token, zone.zone, zone.generation, zone.site, commands_, style,
                   is_recorded, zone.is_nested});
  if (open_.size() > (folds_paths_ ? max_interleaved_depth : record::max_zone_depth)) [[unlikely]] {
    detach(open_.back());
    open_.pop_back();
  }
}

inline void ZoneStack::add_span(const OpenZone& zone, Ticks end) {
  const SitePool::Index site = zone.generation == assembler_.sites.generation()
                                   ? zone.site
                                   : assembler_.site(site_of(zone.zone, zone.is_nested));
  if (zone.is_recorded && site != unwanted) [[likely]] {
    assembler_.add_timed_span(site, zone.begin, end);
  }
}

void ZoneStack::end(std::uint32_t token, Ticks tick) {
  if (open_.empty() || open_.back().token != token) [[unlikely]] {
    end_out_of_order(token, tick);
    return;
  }
  add_span(open_.back(), tick);
  open_.pop_back();
}

void ZoneStack::detach(const OpenZone& zone) {
  join_.detach(zone.token, {site_of(zone.zone, zone.is_nested), zone.begin, zone.is_recorded});
}

void ZoneStack::end_out_of_order(std::uint32_t token, Ticks tick) {
  if (join_.end_detached(token, tick)) {
    return;
  }
  const auto found = std::ranges::find(open_, token, &OpenZone::token);
  if (found == open_.end()) {
    join_.keep_end(token, tick);
    return;
  }
  const auto index = static_cast<std::size_t>(found - open_.begin());
  const ZoneStyle style = found->style;

  // The C interface lets an inner zone go without an end of its own.
  for (std::size_t inner = open_.size() - 1; inner > index; --inner) {
    const ZoneStyle inner_style = open_[inner].style;
    if (inner_style == ZoneStyle::manual ||
        (style == ZoneStyle::manual && inner_style == ZoneStyle::scoped)) {
      add_span(open_[inner], tick);
      open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(inner));
    }
  }

  // Scopes of one task nest, so a scope that outlasts this one is another task's.
  const auto inside = open_.begin() + static_cast<std::ptrdiff_t>(index) + 1;
  const auto other_task =
      std::ranges::find(inside, open_.end(), ZoneStyle::scoped, &OpenZone::style);
  const bool interleaves = style == ZoneStyle::scoped && other_task != open_.end();
  if (interleaves) {
    warn_of_doubtful_commands(*other_task);
    if (!folds_paths_) {
      start_folding();
      end(token, tick);  // it may have another path or place by now
      return;
    }
  }
  add_span(open_[index], tick);
  open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(index));
  for (OpenZone& outlasting : std::span(open_).subspan(index)) {
    outlasting.is_nested = false;
    outlasting.generation = 0;
  }
  renew_paths(index);
}

void ZoneStack::take_ends_of_other_threads() {
  const auto has_ended = [&](const OpenZone& zone) { return join_.ends_.contains(zone.token); };
  if (std::ranges::none_of(open_, has_ended)) {
    return;
  }
  if (!folds_paths_) {
    start_folding();
  }
  std::erase_if(open_, [&](const OpenZone& zone) {
    if (!has_ended(zone)) {
      return false;
    }
    warn_of_doubtful_commands(zone);
    detach(zone);
    return true;
  });
  renew_paths(0);
}

void ZoneStack::start_folding() {
  folds_paths_ = true;
  children_ = {};
  renew_paths(0);
  for (; open_.size() > max_interleaved_depth; open_.pop_back()) {
    detach(open_.back());
  }
}

void ZoneStack::renew_paths(std::size_t first) {
  model::Id parent = first == 0 ? 0 : open_[first - 1].zone;
  for (std::size_t index = first; index < open_.size(); ++index) {
    OpenZone& open = open_[index];
    const model::Id zone = zone_inside(parent, assembler_.catalog.catalog.zones[open.zone].name);
    if (zone != open.zone) {
      open.zone = zone;
      open.is_nested = false;
      open.generation = 0;
    }
    parent = zone;
  }
}

void ZoneStack::warn_of_doubtful_commands(const OpenZone& zone) {
  if (zone.commands_before == commands_) {
    return;
  }
  assembler_.warn("zones_interleaved",
                  "Zones were open while their coroutine, fiber or generator was suspended. Their "
                  "host times are right, but what the thread enqueued meanwhile may be counted in "
                  "another task's zone. End a zone that holds launches before its task suspends.");
}

void ZoneStack::forget(std::size_t kept) {
  for (; open_.size() > kept; open_.pop_back()) {
    join_.has_forgotten_zones_ = true;
    const OpenZone& zone = open_.back();
    assembler_.progress.dropped_others += zone.is_recorded && zone.site != unwanted ? 1 : 0;
  }
}

void ZoneStack::end_thread() {
  take_ends_of_other_threads();
  for (const OpenZone& zone : open_) {
    detach(zone);
  }
  open_.clear();
  folds_paths_ = false;
  children_ = {};
}

}  // namespace kernlap::collect
