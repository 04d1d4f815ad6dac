// The tracks of a timeline that explain the events: the host's samples, the devices' memory, the
// causes of their idle time, and the findings.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/totals/memory_use.hpp"
#include "base/text/escaping.hpp"
#include "export/timeline.hpp"

namespace kernlap::exports {

Timeline::Places Timeline::places_of_samples(const model::Catalog& catalog,
                                             const model::Site& site) {
  const model::Thread& thread = catalog.threads[site.thread];
  Lanes& lanes = lanes_[{LaneUse::samples, site.thread}];
  if (lanes.name.empty()) {
    lanes.process = process_track(catalog, thread.process);
    lanes.name = fmt::format("samples of thread {}", thread.tid);
  }
  const bool is_blocked = (site.flags & model::Site::blocked) != 0;
  const std::string& blocked_in = catalog.names[site.name];
  std::string state = is_blocked ? "blocked" : "running";
  if (is_blocked && !blocked_in.empty()) {
    state.append(" in ").append(base::valid_utf8(blocked_in));
  }
  SliceLabel label{state, "host_sample", {{"state", state}}};
  if (site.stack != 0) {
    label.name = base::valid_utf8(analyze::describe(
        analyze::place_of(catalog, analyze::call_site_frame(catalog, site.stack))));
    label.arguments.emplace_back(
        "stack", base::valid_utf8(analyze::describe(analyze::places_of(catalog, site.stack))));
  }
  return {.lanes = &lanes, .label = add_label(label)};
}

void Timeline::add_sample(const model::Span& sample, const Places& places) {
  if (sample.status != model::Status::timed) {
    return;
  }
  const std::int64_t begin_ns = sample.begin_ns - origin_ns_;
  const std::int64_t end_ns = sample.end_ns - origin_ns_;
  // A thread that stays in one place gets one long slice.
  if (const auto latest = latest_samples_.find(places.lanes); latest != latest_samples_.end()) {
    Slice& slice = loose_[latest->second].first;
    if (slice.label == places.label && slice.end_ns == begin_ns) {
      slice.end_ns = end_ns;
      return;
    }
  }
  latest_samples_[places.lanes] = loose_.size();
  loose_.emplace_back(Slice{begin_ns, end_ns, 0, places.label, 0, sample.status}, places.lanes);
}

void Timeline::add_memory_change(const model::Catalog& catalog, const model::Site& site,
                                 const model::Span& call) {
  const model::Id process = catalog.threads[site.thread].process;
  const auto [entry, is_new] = memory_.try_emplace({process, site.device});
  MemoryCounter& counter = entry->second;
  if (is_new) {
    const std::optional<std::uint32_t> device = describer_.device_id(catalog, site.device);
    counter.track = add_track({.type = Track::Type::counter,
                               .process = process_track(catalog, process),
                               .name = device ? fmt::format("memory on device {} (bytes)", *device)
                                              : "device memory (bytes)"});
  }
  counter.changes.emplace_back(call.begin_ns - origin_ns_, analyze::memory_change_of(call));
  // Threads hand in their calls in any order, so as many as is bearable are sorted together.
  if (constexpr std::size_t max_changes = 1 << 18; counter.changes.size() == max_changes) {
    write_memory(counter);
  }
}

void Timeline::write_memory(MemoryCounter& counter) {
  std::ranges::stable_sort(counter.changes, {}, [](const auto& change) { return change.first; });
  for (const auto& [time_ns, bytes] : counter.changes) {
    counter.held_bytes = std::max(0.0, counter.held_bytes + static_cast<double>(bytes));
    write_counter(counter.track, time_ns, counter.held_bytes);
  }
  counter.changes.clear();
}

void Timeline::show_causes() {
  summary_.emplace();
  summary_->set_gap_listener([this](model::Id device, std::int64_t begin_ns, std::int64_t end_ns,
                                    analyze::IdleCause cause) {
    // Nearly every command has a short gap before it, and those would double the file.
    constexpr std::int64_t shortest_shown_ns = 20'000;
    if (end_ns - begin_ns >= shortest_shown_ns) {
      gaps_.push_back({device, {begin_ns - origin_ns_, end_ns - origin_ns_}, cause});
    }
  });
}

void Timeline::write_gaps(const model::Catalog& catalog) {
  std::map<analyze::IdleCause, std::uint32_t> labels;
  const std::size_t kept_labels = labels_.size();
  for (const Gap& gap : gaps_) {
    Lanes& lanes = lanes_[{LaneUse::idle, gap.device}];
    if (lanes.name.empty()) {
      lanes.process = process_track(catalog, 1);
      lanes.name = fmt::format("why device {} is idle",
                               describer_.device_id(catalog, gap.device).value_or(0));
    }
    if (!labels.contains(gap.cause)) {
      const std::string name(analyze::idle_cause_names.at(static_cast<std::size_t>(gap.cause)));
      labels[gap.cause] = add_label({name, "idle"});
    }
    Slice slice{gap.time.begin_ns, gap.time.end_ns, 0, labels[gap.cause], 0, model::Status::timed};
    slice.track = lane_for(lanes, slice);
    findings_track_ = findings_track_.value_or(slice.track);
    begin_slice(slice);
    end_slice(slice);
  }
  gaps_.clear();
  labels_.resize(kept_labels);
}

void Timeline::write_findings() {
  if (!summary_ || !findings_track_) {
    return;
  }
  const analyze::TraceSummary summary = summary_->finish();
  for (const analyze::Finding& finding : summary.findings) {
    SliceLabel label{finding.code,
                     "finding",
                     {{"evidence", base::valid_utf8(finding.evidence)},
                      {"advice", base::valid_utf8(finding.advice)},
                      {"gain_ns", finding.gain_ns}}};
    if (finding.expected_gain_ns) {
      label.arguments.emplace_back("expected_gain_ns", *finding.expected_gain_ns);
    }
    write_instant({0, 0, *findings_track_, add_label(label), 0, model::Status::timed}, {});
  }
}

}  // namespace kernlap::exports
