#include "analyze/causes/culprits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/library_frames.hpp"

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

/// The time of one function's shares.
template <class Share>
struct Weight {
  std::int64_t total_ns;
  std::int64_t line_ns;   ///< of its heaviest line
  const Share* heaviest;  ///< of that line
};

template <class Share>
Weight<Share> weigh_shares(const model::Catalog& catalog, const std::vector<Share>& shares,
                           auto time_of) {
  std::int64_t total_ns = 0;
  std::map<std::uint32_t, std::int64_t> line_ns;
  for (const Share& share : shares) {
    add_to(total_ns, time_of(share));
    add_to(line_ns[catalog.frames[share.frame].line], time_of(share));
  }
  const auto heaviest = std::ranges::max_element(shares, {}, [&](const Share& share) {
    return std::pair(line_ns[catalog.frames[share.frame].line], time_of(share));
  });
  return {total_ns, line_ns[catalog.frames[heaviest->frame].line], &*heaviest};
}

}  // namespace

HostCode::HostCode(const model::Catalog& catalog, const std::vector<ZoneLoad>& zone_loads,
                   const model::Batch& events)
    : catalog_(catalog), api_lines_(catalog, events), zone_launches_(catalog.zones.end_id()) {
  // A parent's id is lower than its children's, so one sweep carries a launch up to the top.
  for (model::Id zone = catalog.zones.end_id() - 1; zone > 0; --zone) {
    if (zone_launches_[zone] || (zone < zone_loads.size() && zone_loads[zone].launches != 0)) {
      zone_launches_[zone] = true;
      zone_launches_[std::min(catalog.zones[zone].parent, zone)] = true;
    }
  }
}

std::vector<HostCode::Share> HostCode::shares_of_samples(
    const std::vector<SampleLabel>& labels, const std::vector<PhaseTimes>& times) const {
  std::vector<Share> shares;
  for (std::size_t label = 0; label < times.size(); ++label) {
    const model::Id frame = call_site_frame(catalog_, labels[label].stack);
    if (!has_any_time(times[label]) || !is_known_frame(catalog_, frame)) {
      continue;
    }
    const model::Frame& entry = catalog_.frames[frame];
    shares.push_back({.function = {entry.function, entry.file, entry.module},
                      .frame = frame,
                      .label = labels[label],
                      .times = times[label],
                      .calls_api = api_lines_.is_in_api_call(labels[label].stack)});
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
    const auto [idle_ns, line_ns, heaviest] = weigh_shares(
        catalog_, shares, [](const Share& share) { return time_before_commands_ns(share.times); });
    if (idle_ns != 0) {
      HostIdleRow& row = rows.emplace_back(
          HostIdleRow{.place = place_of_share(*heaviest), .idle_ns = idle_ns, .line_ns = line_ns});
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
    } else if (entry.function != 0 && !model::is_kernlap_module(catalog_.names[entry.module])) {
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
  std::vector<std::pair<Weight<Share>, const std::vector<Share>*>> weights;
  for (const std::vector<Share>& shares : functions) {
    if (const auto weight = weigh_shares(catalog_, shares, own_time_ns); weight.total_ns != 0) {
      weights.emplace_back(weight, &shares);
    }
  }
  std::ranges::stable_sort(weights, std::greater(),
                           [](const auto& weight) { return weight.first.total_ns; });
  weights.resize(std::min(weights.size(), max_culprits));
  std::vector<Culprit> culprits;
  for (const auto& [weight, shares] : weights) {
    const Share& heaviest = *weight.heaviest;
    Culprit& culprit = culprits.emplace_back(Culprit{.place = place_of_share(heaviest),
                                                     .is_range = heaviest.frame == 0,
                                                     .idle_ns = weight.total_ns,
                                                     .line_ns = weight.line_ns});
    describe_stack(heaviest.label, heaviest.frame, culprit);
    for (const Share& share : *shares) {
      if (!culprit.is_range && !culprit.place.is_library && !share.calls_api &&
          !api_lines_.is_in_driver_or_loader(share.label.stack)) {
        add_to(culprit.removable_ns, share.times[phase]);
      }
    }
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
         place.module == culprit.place.module && !api_lines_.is_in_api_call(site.stack);
}

}  // namespace kernlap::analyze
