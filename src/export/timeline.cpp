#include "export/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyze/totals/memory_use.hpp"
#include "base/text/escaping.hpp"
#include "model/kinds.hpp"

namespace kernlap::exports {

using model::Kind;

void Timeline::begin_run(const model::Catalog& catalog, const model::RunFacts& facts) {
  if (summary_) {
    summary_->begin_run(catalog, facts);
  }
  origin_ns_ = facts.axis_start_ns;
}

std::int64_t Timeline::unique(std::int64_t wanted, std::set<std::int64_t>& taken) {
  constexpr std::int64_t highest_real = std::int64_t{1} << 22;
  return wanted > 0 && wanted <= highest_real && taken.insert(wanted).second ? wanted : ++spare_id_;
}

std::uint32_t Timeline::add_track(Track track) {
  if (track.type != Track::Type::process) {
    track.pid = tracks_[track.process].pid;
    track.tid = unique(track.tid, tids_);
  }
  track.name = base::valid_utf8(track.name);
  write_track(track_count_, track);
  if (track.type == Track::Type::process || track.type == Track::Type::thread) {
    tracks_[track_count_] = std::move(track);
  }
  return static_cast<std::uint32_t>(track_count_++);
}

std::uint32_t Timeline::process_track(const model::Catalog& catalog, model::Id process) {
  if (!processes_.contains(process)) {
    const model::Process& entry = catalog.processes[process];
    const model::Run& run = catalog.runs[1];
    const std::int64_t pid = unique(entry.pid, pids_);
    processes_[process] =
        add_track({.type = Track::Type::process,
                   .pid = pid,
                   .name = entry.name +
                           (run.rank ? fmt::format(" (rank {} on {})", *run.rank, run.host) : "") +
                           (pid != entry.pid ? fmt::format(" (pid {})", entry.pid) : "")});
  }
  return processes_[process];
}

std::uint32_t Timeline::thread_track(const model::Catalog& catalog, model::Id thread) {
  if (!threads_.contains(thread)) {
    const model::Thread& entry = catalog.threads[thread];
    threads_[thread] = add_track({.type = Track::Type::thread,
                                  .tid = entry.tid,
                                  .process = process_track(catalog, entry.process),
                                  .name = entry.name});
  }
  return threads_[thread];
}

Timeline::Lanes& Timeline::queue_lanes(const model::Catalog& catalog, const model::Site& site) {
  Lanes& lanes = lanes_[{LaneUse::queue, site.queue}];
  if (lanes.name.empty()) {
    const model::Queue& queue = catalog.queues[site.queue];
    lanes.process = process_track(
        catalog, site.queue != 0 ? queue.process : catalog.threads[site.thread].process);
    lanes.name =
        fmt::format("{} {} on device {} ({})", catalog.backends[site.backend].queue_word,
                    queue.number, describer_.device_id(catalog, site.device).value_or(0),
                    base::fit_to_width(base::printable(catalog.devices[site.device].name), 20));
  }
  return lanes;
}

Timeline::Lanes& Timeline::host_lanes(const model::Catalog& catalog, const model::Site& site) {
  const bool is_build = site.kind == Kind::build;
  const model::Id process = catalog.threads[site.thread].process;
  Lanes& lanes = lanes_[{is_build ? LaneUse::builds : LaneUse::ranges, process}];
  if (lanes.name.empty()) {
    lanes.process = process_track(catalog, process);
    lanes.name = is_build ? "builds" : "ranges";
  }
  return lanes;
}

std::uint32_t Timeline::lane_for(Lanes& lanes, const Slice& slice) {
  // A slice without a length keeps its moment to itself, or the next would seem to hold it.
  const std::int64_t free_ns = slice.end_ns + (slice.end_ns == slice.begin_ns ? 1 : 0);
  for (Lanes::Lane& lane : lanes.first) {
    if (lane.first <= slice.begin_ns) {
      lane.first = free_ns;
      return lane.second;
    }
  }
  std::uint32_t track = 0;
  if (!lanes.others.empty() && lanes.others.top().first <= slice.begin_ns) {
    track = lanes.others.top().second;
    lanes.others.pop();
  } else {
    const std::size_t count = lanes.first.size() + lanes.others.size();
    track = add_track(
        {.process = lanes.process,
         .name = count == 0 ? lanes.name : fmt::format("{}, lane {}", lanes.name, count + 1)});
  }
  if (lanes.first.size() < 16) {
    lanes.first.emplace_back(free_ns, track);
  } else {
    lanes.others.emplace(free_ns, track);
  }
  return track;
}

std::uint32_t Timeline::add_label(const SliceLabel& label) {
  labels_.push_back(encode_label(label));
  return static_cast<std::uint32_t>(labels_.size() - 1);
}

/// Adds two labels: that of the event itself, and that of the host's call for it.
void Timeline::add_labels(const model::Catalog& catalog, const model::Site& site) {
  const SiteCells cells = describer_.describe(catalog, site);
  SliceLabel own{base::valid_utf8(catalog.names[site.name]), model::to_string(site.kind).data()};
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const OnSlices on_slices = site_columns[column].on_slices;
    const bool is_shown = on_slices == OnSlices::all ||
                          (on_slices == OnSlices::commands && model::is_device_command(site.kind));
    if (is_shown && !std::holds_alternative<std::monostate>(cells[column])) {
      own.arguments.emplace_back(site_columns[column].name, cells[column]);
    }
  }
  if (site.kind == Kind::build && site.program != 0) {
    own.arguments.emplace_back("options", base::valid_utf8(catalog.programs[site.program].options));
  }
  if ((site.flags & model::Site::replay) != 0 && site.call != 0) {
    own.arguments.emplace_back("replayed_by", base::valid_utf8(catalog.names[site.call]));
  }
  const SliceLabel call{base::valid_utf8(catalog.names[site.call]),
                        "enqueue",
                        {{"command", base::fit_to_width(base::printable(own.name), 80)}}};
  places_.add_bytes(labels_[add_label(own)].capacity());
  places_.add_bytes(labels_[add_label(call)].capacity());
}

Timeline::Places Timeline::places_for(const model::Catalog& catalog, const model::Site& site) {
  if (site.kind == Kind::host_sample) {
    const Places places = places_of_samples(catalog, site);
    places_.add_bytes(labels_[places.label].capacity());
    return places;
  }
  if (!is_exported(site)) {
    return {};
  }
  Places places{.label = static_cast<std::uint32_t>(labels_.size())};
  add_labels(catalog, site);
  const bool is_command = model::is_device_command(site.kind);
  // A build may end in a callback, on another thread than it began on.
  const bool needs_lanes =
      is_command || site.kind == Kind::build || (site.flags & model::Site::unnested) != 0;
  if (site.thread != 0 || !needs_lanes) {
    places.thread = thread_track(catalog, site.thread);
  }
  if (needs_lanes) {
    places.lanes = is_command ? &queue_lanes(catalog, site) : &host_lanes(catalog, site);
  }
  return places;
}

void Timeline::forget_sites() {
  places_.clear();
  labels_.clear();
}

void Timeline::add_span(const model::Catalog& catalog, const model::Site& site,
                        const model::Span& span, const Places& places) {
  const std::int64_t begin_ns = span.begin_ns - origin_ns_;
  const bool is_open = span.end_ns == model::missing;
  const Slice slice{
      begin_ns,   is_open ? begin_ns : span.end_ns - origin_ns_, places.thread, places.label, 0,
      span.status};
  if (analyze::changes_memory(site) && !is_open) {
    add_memory_change(catalog, site, span);
  }
  if (site.kind == Kind::counter) {
    const std::pair key(catalog.threads[site.thread].process, site.name);
    if (!counters_.contains(key)) {
      counters_[key] = add_track({.type = Track::Type::counter,
                                  .process = process_track(catalog, key.first),
                                  .name = catalog.names[site.name]});
    }
    if (std::isfinite(span.value)) {
      write_counter(counters_[key], begin_ns, span.value);
    }
  } else if (site.kind == Kind::instant || is_open) {
    const bool shows_value = has_value(site) && std::isfinite(span.value);
    write_instant(slice, shows_value ? std::optional(span.value) : std::nullopt);
  } else if (places.lanes != nullptr) {
    loose_.emplace_back(slice, places.lanes);
  } else {
    nested_.push_back(slice);
  }
}

void Timeline::write_nested() {
  const auto outer_first = [](const Slice& a, const Slice& b) {
    return std::tie(a.track, a.begin_ns, b.end_ns) < std::tie(b.track, b.begin_ns, a.end_ns);
  };
  if (!std::ranges::is_sorted(nested_, outer_first)) {
    std::ranges::stable_sort(nested_, outer_first);
  }
  std::vector<const Slice*> open;
  const auto close_before = [&](const Slice* next) {
    for (; !open.empty() && (next == nullptr || open.back()->track != next->track ||
                             open.back()->end_ns <= next->begin_ns);
         open.pop_back()) {
      end_slice(*open.back());
    }
  };
  for (const Slice& slice : nested_) {
    close_before(&slice);
    begin_slice(slice);
    open.push_back(&slice);
  }
  close_before(nullptr);
  nested_.clear();
}

void Timeline::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  if (summary_) {
    summary_->on_batch(catalog, batch);
    write_gaps(catalog);
  }
  if (places_.is_full()) {
    forget_sites();
  }
  std::vector<Places> places;
  places.reserve(batch.sites.size());
  for (const model::Site& site : batch.sites) {
    places.push_back(places_.get(site, [&] { return places_for(catalog, site); }));
  }
  for (const model::Command& command : batch.commands) {
    const model::Site& site = batch.sites[command.site];
    if (!is_exported(site)) {
      continue;
    }
    const bool has_call = command.call_begin_ns != model::missing && site.thread != 0 &&
                          (site.flags & model::Site::shares_call) == 0;
    const bool is_timed = command.status == model::Status::timed;
    const std::int64_t flow = has_call && is_timed ? ++flows_ : 0;
    if (has_call) {
      nested_.push_back({command.call_begin_ns - origin_ns_, command.call_end_ns - origin_ns_,
                         places[command.site].thread, places[command.site].label + 1, flow,
                         command.status});
    }
    if (is_timed) {
      loose_.emplace_back(Slice{command.start_ns - origin_ns_, command.end_ns - origin_ns_, 0,
                                places[command.site].label, -flow, command.status},
                          places[command.site].lanes);
    }
  }
  for (const model::Span& span : batch.spans) {
    if (is_exported(batch.sites[span.site])) {
      add_span(catalog, batch.sites[span.site], span, places[span.site]);
    } else if (batch.sites[span.site].kind == Kind::host_sample) {
      add_sample(span, places[span.site]);
    }
  }
  latest_samples_.clear();
  write_nested();
  const auto begin_of = [](const auto& entry) { return entry.first.begin_ns; };
  if (!std::ranges::is_sorted(loose_, {}, begin_of)) {
    std::ranges::stable_sort(loose_, {}, begin_of);
  }
  for (auto& [slice, lanes] : loose_) {
    slice.track = lane_for(*lanes, slice);
    begin_slice(slice);
    end_slice(slice);
  }
  loose_.clear();
}

void Timeline::end_run(const model::Catalog& catalog, model::RunFacts& facts) {
  if (summary_) {
    summary_->end_run(catalog, facts);
    write_gaps(catalog);
  }
  for (auto& [key, counter] : memory_) {
    write_memory(counter);
  }
  for (const auto& [thread, index] : threads_) {
    Track& track = tracks_[index];
    if (const std::string name = base::valid_utf8(catalog.threads[thread].name);
        name != track.name) {
      track.name = name;
      write_track(index, track);
    }
  }
  describer_.end_run(catalog);
  forget_sites();
  tracks_.clear();
  processes_.clear();
  threads_.clear();
  counters_.clear();
  memory_.clear();
  lanes_.clear();
}

}  // namespace kernlap::exports
