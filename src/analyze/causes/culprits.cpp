#include "analyze/causes/culprits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace kernlap::analyze {
namespace {

/// The time in the gaps before commands. After the last command, no thread launches next.
std::int64_t time_before_commands_ns(const PhaseTimes& times) {
  std::int64_t sum_ns = times[HostPhase::start_up];
  add_to(sum_ns, times[HostPhase::late]);
  add_to(sum_ns, times[HostPhase::round_trip]);
  return sum_ns;
}

bool has_any_time(const PhaseTimes& times) {
  return std::ranges::any_of(times.values, [](std::int64_t ns) { return ns != 0; });
}

/// Of one function's shares, the sum of `time_of`, and the heaviest share of the heaviest line.
template <class Share>
std::pair<std::int64_t, const Share*> weigh_shares(const model::Catalog& catalog,
                                                   const std::vector<Share>& shares, auto time_of) {
  std::int64_t total_ns = 0;
  std::map<std::uint32_t, std::int64_t> line_ns;
  for (const Share& share : shares) {
    add_to(total_ns, time_of(share));
    add_to(line_ns[catalog.frames[share.frame].line], time_of(share));
  }
  const auto heaviest = std::ranges::max_element(shares, {}, [&](const Share& share) {
    return std::pair(line_ns[catalog.frames[share.frame].line], time_of(share));
  });
  return {total_ns, &*heaviest};
}

}  // namespace

HostCode::HostCode(const model::Catalog& catalog, const std::vector<ZoneLoad>& zone_loads,
                   const model::Batch& events)
    : catalog_(catalog), zone_launches_(catalog.zones.end_id()) {
  std::set<model::Id> stacks;
  for (const model::Site& site : events.sites) {
    if (site.kind != model::Kind::host_sample && site.kind != model::Kind::range &&
        site.stack != 0 && stacks.insert(site.stack).second) {
      api_lines_[line_of(call_site_frame(catalog, site.stack))].insert(
          python_callee_of(site.stack));
    }
  }
  // A parent's id is lower than its children's, so one sweep carries a launch up to the top.
  for (model::Id zone = catalog.zones.end_id() - 1; zone > 0; --zone) {
    if (zone_launches_[zone] || (zone < zone_loads.size() && zone_loads[zone].launches != 0)) {
      zone_launches_[zone] = true;
      zone_launches_[std::min(catalog.zones[zone].parent, zone)] = true;
    }
  }
}

HostCode::LineKey HostCode::line_of(model::Id frame) const {
  const model::Frame& entry = catalog_.frames[frame];
  return {entry.function, entry.file, entry.line, entry.line != 0 ? 0 : frame};
}

model::Id HostCode::python_callee_of(model::Id stack) const {
  const model::Id site_frame = call_site_frame(catalog_, stack);
  model::Id callee = 0;
  for (; stack != 0 && catalog_.stacks[stack].frame != site_frame;
       stack = std::min(catalog_.stacks[stack].caller, stack - 1)) {
    const model::Frame& entry = catalog_.frames[catalog_.stacks[stack].frame];
    if (catalog_.names[entry.file].ends_with(".py")) {
      callee = entry.function;
    }
  }
  return callee;
}

bool HostCode::is_in_api_call(model::Id stack) const {
  const auto line = api_lines_.find(line_of(call_site_frame(catalog_, stack)));
  if (line == api_lines_.end()) {
    return false;
  }
  // Native callees prove nothing, since a wrapper also makes calls that are not recorded.
  const model::Id callee = python_callee_of(stack);
  return callee == 0 || line->second.contains(callee);
}

std::vector<HostCode::Share> HostCode::shares_of_samples(
    const std::vector<SampleLabel>& labels, const std::vector<PhaseTimes>& times) const {
  std::vector<Share> shares;
  for (std::size_t label = 0; label < times.size(); ++label) {
    if (labels[label].stack == 0 || !has_any_time(times[label])) {
      continue;
    }
    const model::Id frame = call_site_frame(catalog_, labels[label].stack);
    const model::Frame& entry = catalog_.frames[frame];
    shares.push_back({.function = {entry.function, entry.file, entry.module},
                      .frame = frame,
                      .label = labels[label],
                      .times = times[label],
                      .calls_api = is_in_api_call(labels[label].stack)});
  }
  return shares;
}

std::vector<HostCode::Share> HostCode::shares_of_ranges(const std::vector<PhaseTimes>& times,
                                                        bool rolls_up) const {
  std::vector<Share> shares;
  for (model::Id zone = 1; zone < times.size(); ++zone) {
    if (!has_any_time(times[zone])) {
      continue;
    }
    model::Id named = zone;
    for (model::Id parent = catalog_.zones[named].parent;
         rolls_up && parent != 0 && parent < named && !zone_launches_[parent];
         parent = catalog_.zones[named].parent) {
      named = parent;
    }
    shares.push_back({.function = {catalog_.zones[named].name, 0, 0},
                      .times = times[zone],
                      .calls_api = zone_launches_[named]});
  }
  return shares;
}

HostCode::SharesByFunction HostCode::by_function(std::vector<Share> shares) {
  std::ranges::stable_sort(shares, {}, &Share::function);
  SharesByFunction functions;
  for (const Share& share : shares) {
    if (functions.empty() || functions.back().front().function != share.function) {
      functions.emplace_back();
    }
    functions.back().push_back(share);
  }
  return functions;
}

Place HostCode::place_of_share(const Share& share) const {
  return share.frame != 0 ? place_of(catalog_, share.frame)
                          : Place{.function = catalog_.names[std::get<0>(share.function)]};
}

std::vector<HostIdleRow> HostCode::rows_of(const SharesByFunction& functions) const {
  std::vector<HostIdleRow> rows;
  for (const std::vector<Share>& shares : functions) {
    const auto [idle_ns, heaviest] = weigh_shares(
        catalog_, shares, [](const Share& share) { return time_before_commands_ns(share.times); });
    if (idle_ns != 0) {
      HostIdleRow& row = rows.emplace_back(HostIdleRow{place_of_share(*heaviest), idle_ns});
      for (const Share& share : shares) {
        add_to(row.start_up_ns, share.times[HostPhase::start_up]);
      }
    }
  }
  return rows;
}

void HostCode::describe_stack(const SampleLabel& label, model::Id site_frame,
                              Culprit& culprit) const {
  constexpr std::size_t max_callers = 2;
  culprit.is_blocked = label.is_blocked;
  bool is_past_site = false;
  for (model::Id stack = label.stack; stack != 0 && culprit.callers.size() < max_callers;
       stack = std::min(catalog_.stacks[stack].caller, stack - 1)) {
    const model::Id frame = catalog_.stacks[stack].frame;
    const model::Frame& entry = catalog_.frames[frame];
    if (is_past_site) {
      if (!entry.is_library && entry.function != 0) {
        culprit.callers.push_back(place_of(catalog_, frame));
      }
    } else if (frame == site_frame) {
      is_past_site = true;
    } else if (entry.function != 0) {
      // The last of these is the library function that the user's code itself called.
      culprit.inside = catalog_.names[entry.function];
    }
  }
  if (label.is_blocked && label.blocked_in != 0) {
    culprit.inside = catalog_.names[label.blocked_in];
  }
}

std::vector<Culprit> HostCode::culprits_of(const SharesByFunction& functions,
                                           HostPhase phase) const {
  constexpr std::size_t max_culprits = 3;
  // Between commands, the time on a line that calls the API is the cost of that call, which other
  // findings cover. It is no work that the host could leave out or overlap.
  const auto own_time_ns = [phase](const Share& share) {
    return phase == HostPhase::late && share.calls_api ? 0 : share.times[phase];
  };
  std::vector<std::pair<std::int64_t, const Share*>> weights;
  for (const std::vector<Share>& shares : functions) {
    if (const auto weight = weigh_shares(catalog_, shares, own_time_ns); weight.first != 0) {
      weights.push_back(weight);
    }
  }
  std::ranges::stable_sort(weights, std::greater(),
                           [](const auto& weight) { return weight.first; });
  weights.resize(std::min(weights.size(), max_culprits));
  std::vector<Culprit> culprits;
  for (const auto& [idle_ns, share] : weights) {
    Culprit& culprit = culprits.emplace_back(Culprit{
        .place = place_of_share(*share), .is_range = share->frame == 0, .idle_ns = idle_ns});
    describe_stack(share->label, share->frame, culprit);
  }
  return culprits;
}

void HostCode::name_idle_time(const std::vector<SampleLabel>& labels,
                              const std::vector<PhaseTimes>& sample_times,
                              const std::vector<PhaseTimes>& range_times, Causes& causes) const {
  SharesByFunction functions = by_function(shares_of_samples(labels, sample_times));
  if (functions.empty()) {
    causes.host_during_idle = rows_of(by_function(shares_of_ranges(range_times, false)));
    functions = by_function(shares_of_ranges(range_times, true));
  } else {
    causes.host_during_idle = rows_of(functions);
    for (const Share& share : functions | std::views::join) {
      add_to(share.calls_api ? causes.late_in_calls_ns : causes.late_in_own_code_ns,
             share.times[HostPhase::late]);
    }
  }
  for (const HostPhase phase : {HostPhase::start_up, HostPhase::late, HostPhase::exit}) {
    causes.culprits[phase] = culprits_of(functions, phase);
  }
}

bool HostCode::belongs_to(const model::Site& site, const Culprit& culprit) const {
  if (culprit.is_range) {
    // Inside another range that launches nothing, its time was counted for that one.
    const model::Id parent = catalog_.zones[site.zone].parent;
    return site.kind == model::Kind::range && site.zone < zone_launches_.size() &&
           !zone_launches_[site.zone] &&
           (parent == 0 || (parent < site.zone && zone_launches_[parent])) &&
           catalog_.names[catalog_.zones[site.zone].name] == culprit.place.function;
  }
  if (site.kind != model::Kind::host_sample || site.stack == 0) {
    return false;
  }
  const model::Id frame = call_site_frame(catalog_, site.stack);
  const Place place = place_of(catalog_, frame);
  return place.function == culprit.place.function && place.file == culprit.place.file &&
         place.module == culprit.place.module && !is_in_api_call(site.stack);
}

}  // namespace kernlap::analyze
