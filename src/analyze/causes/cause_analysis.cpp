#include "analyze/causes/cause_analysis.hpp"

#include <algorithm>

#include "analyze/causes/trials.hpp"
#include "model/kinds.hpp"

namespace kernlap::analyze {

CauseAnalysis::Origin CauseAnalysis::origin_of(const model::Catalog& catalog,
                                               const model::Site& site) {
  using model::Kind;
  using model::Site;
  Origin origin{.thread = site.thread < catalog.threads.end_id() ? site.thread : 0,
                .queue = site.queue,
                .process = process_of_site(catalog, site),
                .call_is_wait = model::is_device_command(site.kind) && blocks_its_call(site)};
  if ((site.flags & Site::replay) != 0) {
    origin.flags = TimelineEvent::is_replayed;
  }
  if (site.kind == Kind::wait) {
    origin.use = SpanUse::wait;
  } else if (site.kind == Kind::host_sample) {
    const SampleLabel label{site.stack, site.name, (site.flags & Site::blocked) != 0};
    origin.use = SpanUse::sample;
    origin.label = sample_labels_.try_emplace(label, sample_labels_.size()).first->second;
  } else if (site.kind == Kind::range && (site.flags & Site::unnested) == 0 &&
             site.zone < catalog.zones.end_id()) {
    const bool is_operator = (site.flags & Site::framework_operator) != 0;
    origin.use = is_operator ? SpanUse::operator_range : SpanUse::long_range;
    origin.label = site.zone;
  }
  return origin;
}

void CauseAnalysis::add_spans(const model::Batch& batch, Portion& portion) {
  for (const model::Span& span : batch.spans) {
    const Origin& origin = origins_[span.site];
    if (origin.use == SpanUse::none || span.status != model::Status::timed) {
      continue;
    }
    if (origin.use == SpanUse::wait) {
      portion.waits.emplace_back(origin.thread, Stretch{span.begin_ns, span.end_ns});
    } else if (origin.use != SpanUse::long_range ||
               span.end_ns - span.begin_ns >= shortest_marked_ns) {
      // It arrives ahead of the commands of its time, and would make strays of them.
      portion.events.strays.push_back(
          {.start_ns = span.begin_ns,
           .end_ns = span.end_ns,
           .totals_index = origin.label,
           .role = origin.use == SpanUse::sample ? Role::sample : Role::range,
           .thread = origin.thread});
    }
  }
}

void CauseAnalysis::add_waiters(const model::Batch& batch) {
  for (const model::Dependency& dependency : batch.dependencies) {
    if (dependency.kind != model::DependencyKind::host_wait) {
      waiters_.resize(waiter_slots);
      waiters_[slot_of(dependency.waiter, dependency.process)] = dependency.waiter;
    }
  }
}

void CauseAnalysis::begin_batch(const model::Catalog& catalog, const model::Batch& batch,
                                Portion& portion) {
  origins_.clear();
  for (const model::Site& site : batch.sites) {
    origins_.push_back(origin_of(catalog, site));
  }
  add_waiters(batch);
  add_spans(batch, portion);
  if (std::ranges::any_of(origins_, &Origin::call_is_wait)) {
    for (const model::Command& command : batch.commands) {
      const Origin& origin = origins_[command.site];
      if (origin.call_is_wait && command.call_begin_ns != model::missing) {
        portion.waits.emplace_back(origin.thread,
                                   Stretch{command.call_begin_ns, command.call_end_ns});
      }
    }
  }
  excerpt_.add(batch);
}

RunCauses CauseAnalysis::finish(const model::Catalog& catalog, IdleAccounts& accounts,
                                std::int64_t end_ns, const RunTotals& run) {
  RunCauses result;
  const LabelTimes times = accounts.finish(end_ns, result);
  const HostCode host_code(catalog, run.zones, excerpt_.events());
  std::vector<SampleLabel> labels(sample_labels_.size());
  for (const auto& [label, number] : sample_labels_) {
    labels[number] = label;
  }
  host_code.name_idle_time(labels, times.samples, times.ranges, result.causes);

  const WholeRun whole{
      .active = accounts.active_time(),
      .busy_ns = run.timeline.commands_ns,
      .host_late_ns = std::max(run.timeline.host_late_ns, result.causes.long_late_ns),
      .is_unbroken = !accounts.was_interrupted()};
  run_trials(catalog, excerpt_, host_code, whole, result.causes);
  return result;
}

}  // namespace kernlap::analyze
