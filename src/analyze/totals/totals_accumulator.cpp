#include "analyze/totals/totals_accumulator.hpp"

#include <cmath>

namespace kernlap::analyze {
namespace {

using model::Kind;
using model::missing;
using model::Status;

void count_untimed(EventTotals& tally, Status status) {
  ++(status == Status::unfinished ? tally.unfinished
                                  : (status == Status::failed ? tally.failed : tally.suspect));
}

void add_stage(StageTotals& stage, std::int64_t from_ns, std::int64_t to_ns) {
  if (from_ns != missing && to_ns >= from_ns) [[likely]] {
    ++stage.count;
    add_to(stage.total_ns, stage.last_ns = to_ns - from_ns);
  } else {
    stage.last_ns = missing;
  }
}

/// Without a stamp for the submission, as on CUDA, the delay is counted from the host's call.
void add_delay_stages(EventTotals& tally, const model::Command& command) {
  if (command.submit_ns != missing) {
    add_stage(tally.stages[1], command.queued_ns, command.submit_ns);
  } else {
    // A command may start before its call has returned, and then has no delay.
    const std::int64_t from_ns = command.queued_ns != missing
                                     ? command.queued_ns
                                     : std::min(command.call_end_ns, command.start_ns);
    add_stage(tally.stages[1], from_ns, command.start_ns);
  }
  add_stage(tally.stages[2], command.submit_ns, command.start_ns);
}

/// Whether the host's call for each command of this site was a wait.
bool call_is_wait(const model::Site& site) {
  using model::Site;
  return (site.flags & (Site::blocking | Site::refused | Site::shares_call)) == Site::blocking;
}

/// Shorter zones and waits are too many to put in order.
constexpr std::int64_t notable_span_ns = 100'000;

}  // namespace

std::uint32_t TotalsAccumulator::place_of(const model::Site& key) {
  const auto [place, is_new] = places_.try_emplace(key, totals_.by_key.size());
  if (is_new) {
    totals_.by_key.push_back({.site = key});
  }
  return place->second;
}

model::Site TotalsAccumulator::with_sizes(model::Site key, const model::Site& site) {
  model::Site sized = key;
  sized.dimensions = site.dimensions;
  sized.global = site.global;
  sized.local = site.local;
  sized.bytes = site.bytes;
  if (places_.contains(sized)) {
    return sized;
  }
  if (size_rows_ < max_size_rows) {
    ++size_rows_;
    return sized;
  }
  key.flags |= EventTotals::overflow;
  return key;
}

std::uint32_t TotalsAccumulator::tally_of(const model::Catalog& catalog, const model::Site& site) {
  if ((site.flags & model::Site::hidden) != 0) {
    return place_of({.kind = site.kind, .flags = model::Site::hidden, .device = site.device});
  }
  model::Site key{.kind = site.kind,
                  .backend = site.backend,
                  .direction = site.direction,
                  .flags = site.flags & (model::Site::unnested | model::Site::mapping),
                  .name = site.name,
                  .device = site.device,
                  .zone = site.kind == Kind::range ? site.zone : 0,
                  .program = site.program};
  if (site.kind == Kind::kernel || site.kind == Kind::transfer) {
    if (grouping_ == Grouping::queue) {
      key.queue = site.queue;
    } else if (grouping_ == Grouping::process) {
      // The key has no field for a process, and no use for the call's.
      key.call = site.thread != 0 ? catalog.threads[site.thread].process
                                  : catalog.queues[site.queue].process;
    } else if (grouping_ == Grouping::size) {
      key = with_sizes(key, site);
    }
  }
  return place_of(key);
}

void TotalsAccumulator::add_blocked_call(std::uint32_t wait, const model::Command& command) {
  if (command.call_begin_ns != missing && command.call_end_ns >= command.call_begin_ns) {
    EventTotals& tally = totals_.by_key[wait];
    ++tally.blocking;
    const std::int64_t ns = command.call_end_ns - command.call_begin_ns;
    tally.duration.add(ns);
    if (ns >= notable_span_ns) {
      sweep_->add(Sweep::Sort::wait_end, wait, command.call_end_ns, command.call_end_ns,
                  command.call_begin_ns);
    }
  }
}

inline void TotalsAccumulator::add(const model::Command& command) {
  SiteSums& target = targets_[command.site];
  EventTotals& tally = totals_.by_key[target.tally];
  ++target.events;
  if (target.wait) [[unlikely]] {
    add_blocked_call(*target.wait, command);
  }
  if (command.status != Status::timed) [[unlikely]] {
    count_untimed(tally, command.status);
    return;
  }
  const std::int64_t ns = command.end_ns - command.start_ns;
  tally.duration.add(ns);
  ++target.timed;
  add_to(target.total_ns, ns);
  add_stage(tally.stages[0], command.call_begin_ns, command.call_end_ns);
  add_delay_stages(tally, command);
  add_stage(tally.stages[3], command.start_ns, command.end_ns);
  add_to(target.call_ns, std::max<std::int64_t>(tally.stages[0].last_ns, 0));
  if (command.start_ns < tally.first_start_ns) [[unlikely]] {
    tally.first_start_ns = command.start_ns;
    tally.first_ns = ns;
  }
  if (tally.trend.empty() || tally.trend.back().count >= tally.trend_step) [[unlikely]] {
    tally.extend_trend(command.start_ns);
  }
  TrendSlice& slice = tally.trend.back();
  ++slice.count;
  add_to(slice.total_ns, ns);
  slice.least_ns = std::min(slice.least_ns, ns);
  sweep_->add(tally.site.kind == Kind::kernel ? Sweep::Sort::kernel : Sweep::Sort::transfer,
              target.tally, command.start_ns, command.end_ns, command.call_begin_ns);
}

inline void TotalsAccumulator::add(const model::Span& span) {
  const std::uint32_t index = targets_[span.site].tally;
  EventTotals& tally = totals_.by_key[index];
  if (span.status != Status::timed) [[unlikely]] {
    count_untimed(tally, span.status);
    return;
  }
  const std::int64_t ns = span.end_ns - span.begin_ns;
  tally.duration.add(ns);
  if (tally.site.kind == Kind::build) {
    sweep_->add(Sweep::Sort::build, index, span.begin_ns, span.end_ns, 0);
  } else if (tally.site.kind == Kind::wait && ns >= notable_span_ns) {
    sweep_->add(Sweep::Sort::wait_end, index, span.end_ns, span.end_ns, span.begin_ns);
  } else if (tally.site.kind == Kind::range && ns >= notable_span_ns) {
    sweep_->add(Sweep::Sort::zone_begin, index, span.begin_ns, span.begin_ns, 0);
    sweep_->add(Sweep::Sort::zone_end, index, span.end_ns, span.end_ns, 0);
  } else if (tally.site.kind == Kind::counter && std::isfinite(span.value)) {
    tally.least_value = std::min(tally.least_value, span.value);
    tally.most_value = std::max(tally.most_value, span.value);
    // Threads hand in their samples in any order.
    if (span.begin_ns >= tally.last_value_ns) {
      tally.last_value = span.value;
      tally.last_value_ns = span.begin_ns;
    }
  }
}

void TotalsAccumulator::add_unrecorded(const model::Batch& batch) {
  if (std::ranges::count(batch.sites, Kind::unrecorded, &model::Site::kind) == 0) {
    return;
  }
  std::vector<Stretch> stretches;
  for (const model::Span& span : batch.spans) {
    if (batch.sites[span.site].kind == Kind::unrecorded && span.end_ns != missing) {
      stretches.push_back({span.begin_ns, span.end_ns});
    }
  }
  std::ranges::sort(stretches, {}, &Stretch::begin_ns);
  for (const Stretch& stretch : stretches) {
    sweep_->add_unrecorded(stretch);
  }
}

void TotalsAccumulator::add(std::span<const model::Span> spans) {
  // A hot loop fills a batch with short spans of one site. Those are first counted by duration.
  constexpr std::size_t short_ns = 1024;
  constexpr std::size_t worthwhile_spans = 1024;
  if (spans.empty()) {
    return;
  }
  const std::uint32_t hot_site = spans[spans.size() / 2].site;
  EventTotals& hot = totals_.by_key[targets_[hot_site].tally];
  if (spans.size() < worthwhile_spans ||
      (hot.site.kind != Kind::range && hot.site.kind != Kind::wait)) {
    for (const model::Span& span : spans) {
      add(span);
    }
    return;
  }
  std::array<std::uint32_t, short_ns> counts{};
  for (const model::Span& span : spans) {
    const auto ns = static_cast<std::uint64_t>(span.end_ns) - span.begin_ns;
    if (span.site == hot_site && span.status == Status::timed && ns < short_ns) [[likely]] {
      ++counts[ns];
    } else {
      add(span);
    }
  }
  for (std::uint32_t ns = 0; ns < short_ns; ++ns) {
    if (counts[ns] != 0) {
      hot.duration.add(ns, counts[ns]);
    }
  }
}

void TotalsAccumulator::add_sums(const model::Site& site, const SiteSums& target) {
  EventTotals& tally = totals_.by_key[target.tally];
  if (tally.is_hidden()) {
    return;
  }
  if ((site.flags & model::Site::refused) != 0) {
    const std::uint64_t refused = std::min(target.events, tally.failed);
    tally.failed -= refused;
    tally.refused += refused;
    return;
  }
  tally.blocking += (site.flags & model::Site::blocking) != 0 ? target.events : 0;
  tally.registers = std::max(tally.registers, site.registers);
  tally.shared_bytes = std::max(tally.shared_bytes, site.shared_bytes);
  if (site.kind == Kind::transfer) {
    constexpr std::uint64_t tiny_bytes = 4096;
    tally.bytes += site.bytes * target.events;
    tally.timed_bytes += site.bytes * target.timed;
    if (site.bytes != 0 && site.bytes <= tiny_bytes) {
      tally.tiny += target.timed;
      // A blocking call also waits for the work before it, which is not the transfer's cost.
      add_to(tally.tiny_ns, (site.flags & model::Site::blocking) != 0
                                ? target.total_ns
                                : std::max(target.total_ns, target.call_ns));
    }
    add_to(tally.pageable_ns, (site.flags & model::Site::pageable) != 0 ? target.total_ns : 0);
  } else if (SizeTotals* size =
                 target.timed != 0 && site.dimensions != 0 ? tally.totals_of_size(site) : nullptr) {
    size->count += target.timed;
    add_to(size->total_ns, target.total_ns);
  }
  if (site.zone != 0) {
    totals_.zones.resize(std::max<std::size_t>(totals_.zones.size(), std::size_t{site.zone} + 1));
    totals_.zones[site.zone].launches += site.kind == Kind::kernel ? target.events : 0;
    add_to(totals_.zones[site.zone].device_ns, target.total_ns);
  }
}

void TotalsAccumulator::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  if (!sweep_) {
    sweep_.emplace(from_ns_.value_or(catalog.runs[1].start_ns),
                   to_ns_.value_or(model::time_limit_ns));
  }
  targets_.clear();
  for (const model::Site& site : batch.sites) {
    SiteSums& target = targets_.emplace_back(SiteSums{.tally = tally_of(catalog, site)});
    if (call_is_wait(site)) {
      target.wait = tally_of(catalog, {.kind = Kind::wait,
                                       .backend = site.backend,
                                       .flags = site.flags & model::Site::hidden,
                                       .name = site.call != 0 ? site.call : site.name});
    }
  }
  add_unrecorded(batch);
  for (const model::Command& command : batch.commands) {
    add(command);
  }
  add(batch.spans);
  for (std::size_t site = 0; site < targets_.size(); ++site) {
    if (targets_[site].events != 0) {
      add_sums(batch.sites[site], targets_[site]);
    }
  }
  sweep_->advance(totals_.by_key, false);
}

RunTotals TotalsAccumulator::take_totals(const model::Catalog& catalog,
                                         const std::vector<model::InFlight>& in_flight) {
  for (const model::InFlight& commands : in_flight) {
    const std::uint32_t index = tally_of(catalog, commands.site);
    totals_.by_key[index].unfinished += commands.count;
  }
  if (sweep_) {
    sweep_->leave_out_open_stretch(progress_);
    sweep_->advance(totals_.by_key, true);
    totals_.timeline = sweep_->activity();
  }
  for (EventTotals& tally : totals_.by_key) {
    tally.host_late_ns = std::clamp<std::int64_t>(tally.host_late_ns, 0, tally.duration.total_ns);
  }
  return std::move(totals_);
}

RunTotals TotalsAccumulator::totals(const model::Catalog& catalog,
                                    const std::vector<model::InFlight>& in_flight) const {
  TotalsAccumulator copy(grouping_, from_ns_, to_ns_);
  copy.size_rows_ = size_rows_;
  copy.progress_ = progress_;
  copy.totals_ = totals_;
  copy.places_ = places_;
  copy.sweep_ = sweep_;
  return copy.take_totals(catalog, in_flight);
}

}  // namespace kernlap::analyze
