#include "analyze/totals/step_splitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analyze/steps.hpp"
#include "model/kinds.hpp"

namespace kernlap::analyze {

void StepSplitter::hold(const model::Batch& batch) {
  held_.push_back(batch);
  held_events_ += batch.size() + 1;
}

void StepSplitter::choose_step_name(const model::Catalog& catalog) {
  std::vector<StepCandidate> zones(catalog.zones.end_id());
  std::int64_t device_ns = 0;
  for (const model::Batch& batch : held_) {
    for (const model::Command& command : batch.commands) {
      if (command.status == model::Status::timed) {
        add_to(zones.at(batch.sites[command.site].zone).device_ns,
               command.end_ns - command.start_ns);
        add_to(device_ns, command.end_ns - command.start_ns);
      }
    }
    for (const model::Span& span : batch.spans) {
      if (const model::Site& site = batch.sites[span.site];
          site.kind == model::Kind::range && site.zone != 0 && !model::marks_an_omission(site)) {
        ++zones.at(site.zone).count;
        zones[site.zone].is_operator = (site.flags & model::Site::framework_operator) != 0;
      }
    }
  }
  for (model::Id id = catalog.zones.end_id() - 1; id != 0; --id) {
    zones[id].name = catalog.names[catalog.zones[id].name];
    if (const model::Id parent = catalog.zones[id].parent; parent != 0) {
      zones[id].parent = parent;
      add_to(zones[parent].device_ns, zones[id].device_ns);
    }
  }
  step_name_ = find_step_name(zones, device_ns);
}

bool StepSplitter::is_step(const model::Catalog& catalog, const model::Site& site) const {
  const auto has_step_name = [&](model::Id zone) {
    return without_step_number(catalog.names[catalog.zones[zone].name]) == *step_name_;
  };
  if (site.kind != model::Kind::range || model::marks_an_omission(site) ||
      !has_step_name(site.zone)) {
    return false;
  }
  model::Id outer = catalog.zones[site.zone].parent;
  while (outer != 0 && !has_step_name(outer)) {
    outer = catalog.zones[outer].parent;
  }
  return outer == 0;
}

void StepSplitter::list_steps(const model::Catalog& catalog) {
  std::vector<std::pair<const model::Span*, const model::Site*>> found;
  for (; listed_batches_ < held_.size(); ++listed_batches_) {
    const model::Batch& batch = held_[listed_batches_];
    std::vector<bool> marks_steps;
    marks_steps.reserve(batch.sites.size());
    for (const model::Site& site : batch.sites) {
      marks_steps.push_back(is_step(catalog, site));
    }
    for (const model::Span& span : batch.spans) {
      if (marks_steps[span.site]) {
        found.emplace_back(&span, &batch.sites[span.site]);
      }
    }
  }
  std::ranges::stable_sort(found, {}, [](const auto& step) { return step.first->begin_ns; });
  found.resize(std::min(found.size(), max_steps - steps_.size()));
  for (const auto& [span, site] : found) {
    auto& of_process = by_process_[catalog.threads[site->thread].process];
    const std::string& name = catalog.names[catalog.zones[site->zone].name];
    const bool has_ended = span->end_ns != model::missing;
    steps_.push_back(
        {.name = name != *step_name_ ? name : fmt::format("{} {}", name, of_process.size() + 1),
         .host_ns = has_ended ? std::optional(span->end_ns - span->begin_ns) : std::nullopt});
    of_process[span->begin_ns] = {has_ended ? span->end_ns : model::time_limit_ns,
                                  static_cast<model::Id>(steps_.size())};
  }
}

model::Id StepSplitter::step_of(const model::Catalog& catalog, const model::Site& site,
                                const model::Command& command) const {
  // A command without a call was enqueued before the recording began, unless it has a zone.
  const bool goes_by_start = command.call_begin_ns == model::missing && site.zone != 0;
  const std::int64_t time_ns = goes_by_start ? command.start_ns : command.call_begin_ns;
  const auto process = by_process_.find(site.thread != 0 ? catalog.threads[site.thread].process
                                                         : catalog.queues[site.queue].process);
  if (process == by_process_.end()) {
    return 0;
  }
  const auto next = process->second.upper_bound(time_ns);
  if (next == process->second.begin()) {
    return 0;
  }
  const KnownStep& step = std::prev(next)->second;
  return time_ns <= step.end_ns ? step.number : 0;
}

std::optional<StepSplitter::SplitBatch> StepSplitter::release(const model::Catalog& catalog,
                                                              std::size_t kept_events) {
  if (held_events_ <= kept_events) {
    return std::nullopt;
  }
  // The choice reads all that is held, so it is tried again only once all of that has left.
  if (!step_name_ && batches_until_next_choice_-- == 0) {
    choose_step_name(catalog);
    batches_until_next_choice_ = held_.size() - 1;
  }
  if (step_name_) {
    list_steps(catalog);
    --listed_batches_;
  }
  SplitBatch split{.batch = std::move(held_.front())};
  held_.pop_front();
  held_events_ -= split.batch.size() + 1;

  std::vector<model::Site>& sites = split.batch.sites;
  split.steps.resize(sites.size());
  std::map<std::pair<std::uint32_t, model::Id>, std::uint32_t> copies;
  for (model::Command& command : split.batch.commands) {
    const model::Site site = sites[command.site];
    const model::Id number = step_of(catalog, site, command);
    if (number == 0 || (site.flags & (model::Site::hidden | model::Site::refused)) != 0) {
      continue;
    }
    const auto [copy, is_new] = copies.try_emplace({command.site, number}, sites.size());
    if (is_new) {
      sites.push_back(site);
      split.steps.push_back(number);
    }
    command.site = copy->second;
    StepTotals& step = steps_[number - 1];
    step.launches += site.kind == model::Kind::kernel ? 1 : 0;
    if (command.status == model::Status::timed) {
      add_to(step.device_ns, command.end_ns - command.start_ns);
    }
  }
  return split;
}

}  // namespace kernlap::analyze
