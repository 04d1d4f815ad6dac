#include "analyze/totals/totals_accumulator.hpp"

#include <cmath>
#include <cstdlib>

#include "analyze/timeline/timeline.hpp"
#include "base/cache.hpp"
#include "base/pipeline.hpp"
#include "model/attribute_keys.hpp"
#include "model/kinds.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;
using model::missing;
using model::Status;

bool has_flag(const model::Site& site, std::uint32_t flag) {
  return (site.flags & flag) != 0;
}

void count_untimed(EventTotals& totals, Status status) {
  if (status == Status::unfinished) {
    ++totals.unfinished;
  } else if (status == Status::failed) {
    ++totals.failed;
  } else {
    ++totals.suspect;
  }
}

void add_stage(StageTotals& stage, std::int64_t from_ns, std::int64_t to_ns) {
  if (from_ns != missing && to_ns >= from_ns) [[likely]] {
    ++stage.count;
    stage.last_ns = to_ns - from_ns;
    add_to(stage.total_ns, stage.last_ns);
  } else {
    stage.last_ns = missing;
  }
}

[[gnu::always_inline]] inline void add_stages(EventTotals& totals, const model::Command& command) {
  auto& [enqueue, queued, submitted, running] = totals.stages;
  add_stage(enqueue, command.call_begin_ns, command.call_end_ns);
  if (command.submit_ns != missing) {
    add_stage(queued, command.queued_ns, command.submit_ns);
  } else if (command.queued_ns != missing) {
    add_stage(queued, command.queued_ns, command.start_ns);
  } else {
    // Where the driver has neither stamp, the delay is counted from the host's call. A command may
    // start before its call has returned, and then has no delay.
    add_stage(queued, std::min(command.call_end_ns, command.start_ns), command.start_ns);
  }
  add_stage(submitted, command.submit_ns, command.start_ns);
  add_stage(running, command.start_ns, command.end_ns);
}

[[gnu::always_inline]] inline void add_to_trend(EventTotals& totals, std::int64_t start_ns,
                                                std::int64_t ns) {
  if (totals.trend.empty() || totals.trend.back().count >= totals.trend_step) [[unlikely]] {
    totals.extend_trend(start_ns);
  }
  TrendSlice& slice = totals.trend.back();
  ++slice.count;
  add_to(slice.total_ns, ns);
  slice.least_ns = std::min(slice.least_ns, ns);
}

void add_counter_sample(EventTotals& totals, const model::Span& sample) {
  if (!std::isfinite(sample.value)) {
    return;
  }
  totals.least_value = std::min(totals.least_value, sample.value);
  totals.most_value = std::max(totals.most_value, sample.value);
  // Threads hand in their samples in any order.
  if (sample.begin_ns >= totals.last_value_ns) {
    totals.last_value = sample.value;
    totals.last_value_ns = sample.begin_ns;
  }
}

/// Whether the host's call for each command of this site was a wait.
bool call_is_wait(const model::Site& site) {
  return has_flag(site, model::Site::blocking) && !has_flag(site, model::Site::refused) &&
         !has_flag(site, model::Site::shares_call);
}

/// The value of a numeric attribute; 0 where it is missing or cannot be an amount.
double amount_in(const model::AttributeSet& set, std::string_view key) {
  const auto found = std::ranges::find(set.attributes, key, &model::Attribute::key);
  const double amount =
      found != set.attributes.end() ? std::strtod(found->value.c_str(), nullptr) : 0;
  return amount > 0 && amount < 1e30 ? amount : 0;
}

}  // namespace

TotalsAccumulator::TotalsAccumulator(Grouping grouping, std::optional<std::int64_t> from_ns,
                                     std::optional<std::int64_t> to_ns)
    : grouping_(grouping), from_ns_(from_ns), to_ns_(to_ns) {}

TotalsAccumulator::~TotalsAccumulator() = default;

bool TotalsAccumulator::is_named_as_collective(const model::Catalog& catalog, model::Id name) {
  collective_names_.resize(std::max(collective_names_.size(), std::size_t{name} + 1));
  std::optional<bool>& verdict = collective_names_[name];
  if (!verdict) {
    const std::string& text = catalog.names[name];
    verdict = text.find("nccl") != std::string::npos || text.find("rccl") != std::string::npos;
  }
  return *verdict;
}

std::uint32_t TotalsAccumulator::totals_index_of(const model::Catalog& catalog, model::Site site,
                                                 model::Id step) {
  if (site.kind == Kind::kernel && is_named_as_collective(catalog, site.name)) {
    site.flags |= model::Site::collective;
  }
  TotalsKey key = totals_key_of(catalog, site, grouping_, step);
  const bool has_endless_groups =
      grouping_ == Grouping::size || grouping_ == Grouping::zone || grouping_ == Grouping::step;
  const bool is_limited = has_endless_groups && model::is_device_command(site.kind) &&
                          !has_flag(site, model::Site::hidden);
  if (is_limited && !indices_.contains(key)) {
    if (size_rows_ < max_size_rows) {
      ++size_rows_;
    } else {
      key = totals_key_of(catalog, site, Grouping::none);
      key.site.flags |= EventTotals::overflow;
    }
  }
  const auto [entry, is_new] = indices_.try_emplace(key, run_.by_key.size());
  if (is_new) {
    run_.by_key.push_back({.site = key.site, .group = key.group});
  }
  return entry->second;
}

TotalsAccumulator::SiteSums TotalsAccumulator::start_sums(const model::Catalog& catalog,
                                                          const model::Site& site, model::Id step) {
  SiteSums sums{.totals_index = totals_index_of(catalog, site, step)};
  if (call_is_wait(site)) {
    sums.wait_index = totals_index_of(catalog, {.kind = Kind::wait,
                                                .backend = site.backend,
                                                .flags = site.flags & model::Site::hidden,
                                                .name = site.call != 0 ? site.call : site.name});
  }
  if (has_flag(site, model::Site::hidden) || site.kind == Kind::host_sample) {
    return sums;
  }
  const bool is_replayed = has_flag(site, model::Site::replay);
  sums.has_details = site.stack != 0 || is_replayed || changes_memory(site);
  sums.name_hash = is_replayed ? GraphReplays::hash_of(catalog, site) : 0;
  if (model::is_device_command(site.kind) && site.call != 0 && !sums.wait_index &&
      !has_flag(site, model::Site::shares_call)) {
    sums.call_index =
        totals_index_of(catalog, {.kind = Kind::call, .backend = site.backend, .name = site.call});
  }
  if (site.kind == Kind::kernel && !catalog.queues[site.queue].out_of_order) {
    sums.kernel_queue = site.queue;
    latest_kernels_.resize(std::max(latest_kernels_.size(), std::size_t{site.queue} + 1));
  }
  return sums;
}

void TotalsAccumulator::add_to_call_site(std::uint32_t index, const model::Site& site,
                                         Status status, Stretch time) {
  if (site.stack == 0 || has_flag(site, model::Site::refused)) {
    return;
  }
  const EventTotals& row = run_.by_key[index];
  EventTotals* totals = call_sites_.sample(index, row.count(), site.stack);
  if (totals == nullptr) {
    return;
  }
  const std::uint64_t bytes = row.site.kind == Kind::transfer ? site.bytes : 0;
  totals->bytes += bytes;
  if (status == Status::timed) {
    totals->duration.add(time.length_ns());
    totals->timed_bytes += bytes;
  } else {
    count_untimed(*totals, status);
  }
}

void TotalsAccumulator::add_command_details(const model::Catalog& catalog, const model::Site& site,
                                            const model::Command& command) {
  const SiteSums& sums = site_sums_[command.site];
  add_to_call_site(sums.totals_index, site, command.status, {command.start_ns, command.end_ns});
  if (sums.wait_index && command.call_begin_ns != missing) {
    add_to_call_site(*sums.wait_index, site, Status::timed,
                     {command.call_begin_ns, command.call_end_ns});
  }
  if (has_flag(site, model::Site::replay) && command.status == Status::timed) {
    graphs_.add(catalog, site, sums.name_hash, command);
  }
}

void TotalsAccumulator::add_span_details(const model::Site& site, const model::Span& span) {
  const std::uint32_t index = site_sums_[span.site].totals_index;
  if (site.kind == Kind::wait || site.kind == Kind::build || site.kind == Kind::call) {
    add_to_call_site(index, site, span.status, {span.begin_ns, span.end_ns});
  }
  if (changes_memory(site) && span.status == Status::timed) {
    memory_.add(site.device, span);
    run_.by_key[index].bytes += std::max<std::int64_t>(memory_change_of(span), 0);
  }
}

void TotalsAccumulator::add_operator_shapes(const model::Catalog& catalog,
                                            const model::Batch& batch) {
  const auto has_shapes = [](const model::Site& site) {
    return site.kind == Kind::range && site.attributes != 0 && !model::marks_an_omission(site);
  };
  if (std::ranges::none_of(batch.sites, has_shapes)) {
    return;
  }
  std::vector<std::uint64_t> calls(batch.sites.size());
  for (const model::Span& span : batch.spans) {
    ++calls[span.site];
  }
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const model::Site& site = batch.sites[index];
    if (!has_shapes(site)) {
      continue;
    }
    const model::AttributeSet& attributes = catalog.attribute_sets[site.attributes];
    const double flops = amount_in(attributes, model::attribute_keys::flops);
    const double bytes = amount_in(attributes, model::attribute_keys::bytes);
    if (flops > 0 || bytes > 0) {
      run_.zones.resize(std::max(run_.zones.size(), std::size_t{site.zone} + 1));
      ZoneLoad& zone = run_.zones[site.zone];
      zone.shaped_calls += calls[index];
      zone.flops += flops * static_cast<double>(calls[index]);
      zone.bytes += bytes * static_cast<double>(calls[index]);
    }
  }
}

void TotalsAccumulator::add_blocked_call(std::uint32_t wait_index, const model::Command& command) {
  if (command.call_begin_ns == missing || command.call_end_ns < command.call_begin_ns) {
    return;
  }
  const Stretch call{command.call_begin_ns, command.call_end_ns};
  EventTotals& totals = run_.by_key[wait_index];
  ++totals.blocking;
  totals.duration.add(call.length_ns());
  timeline_->add_wait(wait_index, call);
}

[[gnu::always_inline]] inline void TotalsAccumulator::add_command(const model::Command& command) {
  SiteSums& sums = site_sums_[command.site];
  EventTotals& totals = run_.by_key[sums.totals_index];
  ++sums.commands;
  if (sums.wait_index) [[unlikely]] {
    add_blocked_call(*sums.wait_index, command);
  }
  if (sums.call_index && command.call_begin_ns != missing) {
    run_.by_key[*sums.call_index].duration.add(command.call_end_ns - command.call_begin_ns);
  }
  if (command.status != Status::timed) [[unlikely]] {
    count_untimed(totals, command.status);
    return;
  }
  const std::int64_t ns = command.end_ns - command.start_ns;
  totals.duration.add(ns);
  ++sums.timed;
  add_to(sums.total_ns, ns);
  add_stages(totals, command);
  add_to(sums.call_ns, std::max<std::int64_t>(totals.enqueue_stage().last_ns, 0));
  if (command.start_ns < totals.first_start_ns) [[unlikely]] {
    totals.first_start_ns = command.start_ns;
    totals.first_ns = ns;
    timeline_->note_first_start(sums.totals_index, command.start_ns);
  }
  add_to_trend(totals, command.start_ns, ns);
  if (sums.kernel_queue != 0) {
    Stretch& latest = latest_kernels_[sums.kernel_queue];
    sums.overlapping +=
        command.start_ns < latest.end_ns && command.end_ns > latest.begin_ns ? 1 : 0;
    latest = {command.start_ns, command.end_ns};
  }
  timeline_->add_command(totals.site.kind == Kind::kernel ? Role::kernel : Role::transfer,
                         sums.totals_index, command);
}

inline void TotalsAccumulator::add_span(const model::Batch& batch, const model::Span& span) {
  if (site_sums_[span.site].has_details) [[unlikely]] {
    add_span_details(batch.sites[span.site], span);
  }
  const std::uint32_t index = site_sums_[span.site].totals_index;
  EventTotals& totals = run_.by_key[index];
  if (span.status != Status::timed) [[unlikely]] {
    count_untimed(totals, span.status);
    return;
  }
  const Stretch stretch{span.begin_ns, span.end_ns};
  totals.duration.add(stretch.length_ns());
  if (totals.site.kind == Kind::range) {
    timeline_->add_zone(index, stretch);
  } else if (totals.site.kind == Kind::wait) {
    timeline_->add_wait(index, stretch);
  } else if (totals.site.kind == Kind::build) {
    timeline_->add_build(index, stretch);
  } else if (totals.site.kind == Kind::counter) {
    add_counter_sample(totals, span);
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
    timeline_->add_unrecorded(stretch);
  }
}

void TotalsAccumulator::add_spans(const model::Batch& batch) {
  const std::vector<model::Span>& spans = batch.spans;
  // A hot loop fills a batch with short spans of one site. Those are first counted by duration, so
  // that each duration is added to the distribution only once.
  constexpr std::size_t short_ns = 1024;
  constexpr std::size_t worthwhile_spans = 1024;
  if (spans.empty()) {
    return;
  }
  const std::uint32_t hot_site = spans[spans.size() / 2].site;
  EventTotals& hot = run_.by_key[site_sums_[hot_site].totals_index];
  if (spans.size() < worthwhile_spans || site_sums_[hot_site].has_details ||
      (hot.site.kind != Kind::range && hot.site.kind != Kind::wait)) {
    for (const model::Span& span : spans) {
      add_span(batch, span);
    }
    return;
  }
  std::array<std::uint32_t, short_ns> counts{};
  for (const model::Span& span : spans) {
    const auto ns = static_cast<std::uint64_t>(span.end_ns) - span.begin_ns;
    if (span.site == hot_site && span.status == Status::timed && ns < short_ns) [[likely]] {
      ++counts[ns];
    } else {
      add_span(batch, span);
    }
  }
  for (std::uint32_t ns = 0; ns < short_ns; ++ns) {
    if (counts[ns] != 0) {
      hot.duration.add(ns, counts[ns]);
    }
  }
}

void TotalsAccumulator::add_transfer_sums(const model::Site& site, const SiteSums& sums,
                                          EventTotals& totals) {
  constexpr std::uint64_t tiny_bytes = 4096;
  totals.bytes += site.bytes * sums.commands;
  totals.timed_bytes += site.bytes * sums.timed;
  if (site.bytes != 0 && site.bytes <= tiny_bytes) {
    totals.tiny += sums.timed;
    // A blocking call also waits for the work before it, which is not the transfer's cost.
    const bool is_blocking = has_flag(site, model::Site::blocking);
    add_to(totals.tiny_ns, is_blocking ? sums.total_ns : std::max(sums.total_ns, sums.call_ns));
  }
  if (has_flag(site, model::Site::pageable)) {
    add_to(totals.pageable_ns, sums.total_ns);
  }
}

void TotalsAccumulator::add_sums(const model::Catalog& catalog, const model::Site& site,
                                 const SiteSums& sums) {
  EventTotals& totals = run_.by_key[sums.totals_index];
  if (totals.is_hidden()) {
    return;
  }
  if (has_flag(site, model::Site::refused)) {
    // These were counted as failed, because only their site tells the two apart.
    const std::uint64_t refused = std::min(sums.commands, totals.failed);
    totals.failed -= refused;
    totals.refused += refused;
    return;
  }
  if (has_flag(site, model::Site::blocking)) {
    totals.blocking += sums.commands;
  }
  if (has_flag(site, model::Site::replay)) {
    totals.replayed += sums.commands;
  }
  totals.overlapping += sums.overlapping;
  totals.registers = std::max(totals.registers, site.registers);
  totals.shared_bytes = std::max(totals.shared_bytes, site.shared_bytes);
  if (site.kind == Kind::transfer) {
    add_transfer_sums(site, sums, totals);
  } else if (sums.timed != 0 && site.dimensions != 0) {
    totals.occupancy.add(site, catalog.devices[site.device], sums.timed, sums.total_ns);
    if (SizeTotals* size = totals.totals_of_size(site)) {
      size->count += sums.timed;
      add_to(size->total_ns, sums.total_ns);
    }
  }
  if (site.zone != 0) {
    run_.zones.resize(std::max(run_.zones.size(), std::size_t{site.zone} + 1));
    ZoneLoad& zone = run_.zones[site.zone];
    zone.launches += site.kind == Kind::kernel ? sums.commands : 0;
    add_to(zone.device_ns, sums.total_ns);
  }
}

void TotalsAccumulator::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  if (grouping_ == Grouping::step) {
    steps_.hold(batch);
    add_held_batches(catalog, StepSplitter::window_events);
  } else {
    add_batch(catalog, batch, {});
  }
}

void TotalsAccumulator::add_held_batches(const model::Catalog& catalog, std::size_t kept_events) {
  while (const auto split = steps_.release(catalog, kept_events)) {
    add_batch(catalog, split->batch, split->steps);
  }
}

void TotalsAccumulator::add_batch(const model::Catalog& catalog, const model::Batch& batch,
                                  std::span<const model::Id> steps) {
  if (!timeline_) {
    const std::int64_t origin_ns = from_ns_.value_or(catalog.runs[1].start_ns);
    timeline_ = std::make_unique<Timeline>(origin_ns, to_ns_.value_or(model::time_limit_ns));
    memory_ = MemoryUse(origin_ns);
    timeline_->set_gap_listener(gap_listener_);
  }
  site_sums_.clear();
  for (std::size_t site = 0; site < batch.sites.size(); ++site) {
    site_sums_.push_back(start_sums(catalog, batch.sites[site], steps.empty() ? 0 : steps[site]));
  }
  timeline_->begin_batch(catalog, batch);
  add_unrecorded(batch);
  for (const model::Command& command : batch.commands) {
    base::prefetch_for_reading(&command);
    if (site_sums_[command.site].has_details) [[unlikely]] {
      add_command_details(catalog, batch.sites[command.site], command);
    }
    add_command(command);
  }
  add_spans(batch);
  add_operator_shapes(catalog, batch);
  host_profile_.on_batch(catalog, batch);
  for (std::size_t site = 0; site < site_sums_.size(); ++site) {
    if (site_sums_[site].commands != 0) {
      add_sums(catalog, batch.sites[site], site_sums_[site]);
    }
  }
  command_count_ += batch.commands.size();
  run_passes();
}

void TotalsAccumulator::run_passes() {
  // A shorter run is read in an instant, and is spared the thread's memory.
  constexpr std::uint64_t many_commands = std::uint64_t{1} << 18;
  if (may_use_thread_ && !gap_listener_ && !pass_thread_ && command_count_ > many_commands) {
    pass_thread_ = std::make_unique<base::Consumer<Portion>>(
        [&runner = timeline_->runner()](Portion& portion) { runner.run(portion); });
  }
  Portion& portion = timeline_->end_batch(run_);
  if (pass_thread_) {
    pass_thread_->exchange(portion);
  } else {
    timeline_->runner().run(portion);
  }
}

RunTotals TotalsAccumulator::take_totals(const model::Catalog& catalog,
                                         const std::vector<model::InFlight>& in_flight) {
  add_held_batches(catalog, 0);
  for (const model::InFlight& commands : in_flight) {
    const std::uint32_t index = totals_index_of(catalog, commands.site);
    run_.by_key[index].unfinished += commands.count;
  }
  if (pass_thread_) {
    pass_thread_->finish();
  }
  if (timeline_) {
    timeline_->finish(catalog, progress_, run_);
  }
  run_.by_stack = call_sites_.estimate(run_.by_key);
  host_profile_.append_to(run_.by_stack);
  run_.steps = steps_.steps();
  run_.graphs = graphs_.take_graphs();
  run_.memory = memory_.take_totals();
  // Samples of the host have no row. Dropping their totals here spares a test for each span.
  std::erase_if(run_.by_key,
                [](const EventTotals& totals) { return totals.site.kind == Kind::host_sample; });
  return std::move(run_);
}

RunTotals TotalsAccumulator::totals(const model::Catalog& catalog,
                                    const std::vector<model::InFlight>& in_flight) const {
  TotalsAccumulator copy(grouping_, from_ns_, to_ns_);
  copy.size_rows_ = size_rows_;
  copy.progress_ = progress_;
  copy.run_ = run_;
  copy.indices_ = indices_;
  copy.timeline_ = timeline_ ? std::make_unique<Timeline>(*timeline_) : nullptr;
  copy.latest_kernels_ = latest_kernels_;
  copy.call_sites_ = call_sites_;
  copy.host_profile_ = host_profile_;
  copy.graphs_ = graphs_;
  copy.memory_ = memory_;
  copy.steps_ = steps_;
  return copy.take_totals(catalog, in_flight);
}

}  // namespace kernlap::analyze
