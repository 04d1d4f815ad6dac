#include "analyze/causes/trials.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analyze/causes/replay.hpp"

namespace kernlap::analyze {
namespace {

/// Host work that is shorter than this is taken to be the loop and the wrappers around a call.
constexpr std::int64_t loop_overhead_ns = 50'000;

std::int64_t times_factor(std::int64_t ns, double factor) {
  return static_cast<std::int64_t>(std::clamp(static_cast<double>(ns) * factor, 0.0, 0x1p62));
}

/// The id with the greatest weight, or 0 of none.
model::Id heaviest_id(const std::map<model::Id, std::int64_t>& weights) {
  const auto heaviest =
      std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; });
  return heaviest != weights.end() ? heaviest->first : 0;
}

/// The events that a change takes away, and the edit that does so in a replay.
struct Removal {
  Edit edit;
  std::uint64_t count = 0;
  std::int64_t time_ns = 0;
  std::map<model::Id, std::int64_t> weights_by_stack;
  std::map<model::Id, std::int64_t> weights_by_name;

  /// `weight` decides which place and which name stand for all the events.
  void note(const model::Site& site, model::Id name, std::int64_t ns, std::int64_t weight) {
    ++count;
    add_to(time_ns, ns);
    add_to(weights_by_name[name], weight);
    if (site.stack != 0) {
      add_to(weights_by_stack[site.stack], weight);
    }
  }
  void cut_span(const model::Site& site, const model::Span& span) {
    const std::int64_t ns = span.end_ns - span.begin_ns;
    note(site, site.name, ns, ns);
    edit.host_cuts.push_back({span.begin_ns, span.end_ns});
  }
};

/// Removes the commands for which `is_dropped(site)` holds. It is asked in the order of the calls.
Removal without_commands(const Replay& replay, auto is_dropped) {
  Removal removal;
  for (const model::Command& command : replay.commands()) {
    const model::Site& site = replay.site(command.site);
    const bool drops = is_dropped(site);
    removal.edit.dropped_commands.push_back(drops);
    if (drops) {
      const std::int64_t ns = command.end_ns - command.start_ns;
      removal.note(site, site.name, ns, ns);
      const auto before =
          std::ranges::lower_bound(replay.host_work(), command.call_begin_ns, {}, &Stretch::end_ns);
      if (before != replay.host_work().end() && before->end_ns == command.call_begin_ns &&
          before->length_ns() < loop_overhead_ns) {
        removal.edit.host_cuts.push_back(*before);
      }
    }
  }
  return removal;
}

Removal without_repeated_copies(const Replay& replay) {
  std::set<std::tuple<model::Id, model::Id, std::uint64_t>> seen;
  return without_commands(replay, [&](const model::Site& site) {
    return site.kind == model::Kind::transfer &&
           !seen.emplace(site.name, site.device, site.bytes).second;
  });
}

Removal without_tiny_copies(const Replay& replay) {
  constexpr std::uint64_t tiny_copy_bytes = 4096;
  std::set<model::Id> seen;
  return without_commands(replay, [&](const model::Site& site) {
    return site.kind == model::Kind::transfer && site.bytes != 0 && site.bytes <= tiny_copy_bytes &&
           !seen.insert(site.name).second;
  });
}

Removal without_repeated_builds(const Replay& replay) {
  Removal removal;
  std::set<std::pair<model::Id, model::Id>> seen;
  for (const model::Span& span : replay.spans()) {
    const model::Site& site = replay.site(span.site);
    if (site.kind == model::Kind::build && site.program != 0 &&
        !seen.emplace(site.name, site.program).second) {
      removal.cut_span(site, span);
    }
  }
  return removal;
}

Removal without_repeated_allocations(const Replay& replay) {
  Removal removal;
  const Stretch commands{replay.commands().front().call_begin_ns,
                         replay.commands().back().call_begin_ns};
  for (const model::Span& span : replay.spans()) {
    const model::Site& site = replay.site(span.site);
    if (site.kind != model::Kind::call || span.begin_ns < commands.begin_ns ||
        span.begin_ns > commands.end_ns) {
      continue;
    }
    if (span.value > 0) {
      removal.cut_span(site, span);
    } else {
      // Freeing is part of the cost, but the line to change is the one that allocates.
      add_to(removal.time_ns, span.end_ns - span.begin_ns);
      removal.edit.host_cuts.push_back({span.begin_ns, span.end_ns});
    }
  }
  return removal;
}

Removal without_waits(const Replay& replay) {
  Removal removal{.edit = {.drops_waits = true}};
  for (std::size_t index = 0; index + 1 < replay.waits().size(); ++index) {
    const Replay::Wait& wait = replay.waits()[index];
    const model::Site& site = replay.site(wait.site);
    const std::int64_t ns = wait.stretch.length_ns();
    removal.note(site, site.call != 0 ? site.call : site.name, ns, ns);
  }
  return removal;
}

/// On a CPU device, the thread that runs a kernel also wakes the driver's other threads, or gives
/// way to the host, between the kernel's stamps. So where a kernel is shorter than its launch, what
/// it takes beyond the median of its kind is a cost of launching, up to the length of a launch.
std::vector<std::int64_t> launch_cost_inside_kernels_ns(const model::Catalog& catalog,
                                                        const Replay& replay) {
  const std::vector<model::Command>& commands = replay.commands();
  const auto length_of = [&](std::size_t index) {
    return commands[index].end_ns - commands[index].start_ns;
  };
  using Likeness = std::tuple<model::Id, model::Id, model::Id, std::array<std::uint64_t, 3>>;
  std::map<Likeness, std::vector<std::size_t>> kinds;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const model::Site& site = replay.site(commands[index].site);
    if (site.kind == model::Kind::kernel && catalog.devices[site.device].is_cpu) {
      kinds[{site.name, site.program, site.device, site.global}].push_back(index);
    }
  }
  std::vector<std::int64_t> costs_ns(commands.size());
  for (auto& [likeness, indices] : kinds) {
    const auto middle = indices.begin() + (std::ssize(indices) / 2);
    std::ranges::nth_element(indices, middle, {}, length_of);
    const std::int64_t median_ns = length_of(*middle);
    for (auto index = middle; index != indices.end() && median_ns < replay.usual_latency_ns();
         ++index) {
      costs_ns[*index] = std::min(length_of(*index) - median_ns, replay.usual_latency_ns());
    }
  }
  return costs_ns;
}

Removal without_launch_cost(const model::Catalog& catalog, const Replay& replay) {
  // Between two launches, a framework's own code takes less than this.
  constexpr std::int64_t longest_dispatch_ns = 500'000;
  Removal removal{.edit = {.shortenings_ns = launch_cost_inside_kernels_ns(catalog, replay),
                           .drops_hand_overs = true}};
  for (const model::Command& command : replay.commands()) {
    const model::Site& site = replay.site(command.site);
    if (site.kind == model::Kind::kernel && (site.flags & model::Site::replay) == 0) {
      removal.note(site, site.name, command.call_end_ns - command.call_begin_ns, 1);
      removal.edit.host_cuts.push_back({command.call_begin_ns, command.call_end_ns});
    }
  }
  for (const Stretch& work : replay.host_work()) {
    if (work.length_ns() < longest_dispatch_ns) {
      removal.edit.host_cuts.push_back(work);
    }
  }
  return removal;
}

Removal without_chain(const Replay& replay) {
  Removal removal{.edit = {.frees_queues = true}};
  for (std::size_t index = 0; index < replay.commands().size(); ++index) {
    if (replay.is_chained()[index]) {
      const model::Command& command = replay.commands()[index];
      const model::Site& site = replay.site(command.site);
      removal.note(site, site.name, command.end_ns - command.start_ns, 1);
    }
  }
  return removal;
}

/// The times in which the culprit was seen, in order and without overlap.
std::vector<Stretch> sightings_of(const Culprit& culprit, const Replay& replay,
                                  const HostCode& host_code) {
  std::vector<Stretch> sightings;
  std::map<std::uint32_t, bool> site_belongs;
  std::int64_t seen_until_ns = replay.host_work().front().begin_ns;
  for (const model::Span& span : replay.spans()) {
    const auto [entry, is_new] = site_belongs.try_emplace(span.site);
    if (is_new) {
      entry->second = host_code.belongs_to(replay.site(span.site), culprit);
    }
    const Stretch sighting{std::max(span.begin_ns, seen_until_ns),
                           std::min(span.end_ns, replay.host_work().back().end_ns)};
    if (entry->second && sighting.end_ns > sighting.begin_ns) {
      sightings.push_back(sighting);
      seen_until_ns = sighting.end_ns;
    }
  }
  return sightings;
}

/// Shares the time of the sightings out among the stretches of host work. Samples tell a function's
/// total time well, but their edges are blurred. What they put inside a call of the API therefore
/// goes to the stretches that they touch, and what does not fit there goes to the others.
std::vector<Stretch> cuts_for_sightings(const std::vector<Stretch>& sightings,
                                        const std::vector<Stretch>& host_work) {
  std::vector<Stretch> cuts;
  std::int64_t left_ns = 0;
  for (const Stretch& sighting : sightings) {
    left_ns += sighting.length_ns();
  }
  std::array<std::int64_t, 2> room_ns{};  // in the touched stretches, and in the others
  auto first = sightings.begin();
  for (const Stretch& work : host_work) {
    while (first != sightings.end() && first->end_ns <= work.begin_ns) {
      ++first;
    }
    std::int64_t cut_ns = 0;
    for (auto next = first; next != sightings.end() && next->begin_ns < work.end_ns; ++next) {
      cut_ns += std::min(next->end_ns, work.end_ns) - std::max(next->begin_ns, work.begin_ns);
    }
    cuts.push_back({work.begin_ns, work.begin_ns + cut_ns});
    left_ns -= cut_ns;
    room_ns.at(cut_ns != 0 ? 0 : 1) += work.length_ns() - cut_ns;
  }
  const std::array<std::int64_t, 2> added_ns{
      std::min(left_ns, room_ns[0]), std::clamp<std::int64_t>(left_ns - room_ns[0], 0, room_ns[1])};
  for (std::size_t index = 0; index < cuts.size(); ++index) {
    const std::size_t sort = cuts[index].length_ns() != 0 ? 0 : 1;
    const double filled = static_cast<double>(added_ns.at(sort)) /
                          std::max(1.0, static_cast<double>(room_ns.at(sort)));
    cuts[index].end_ns += times_factor(host_work[index].end_ns - cuts[index].end_ns, filled);
  }
  return cuts;
}

/// Without a culprit, it removes every long stretch of host work.
Removal without_host_work(const Replay& replay, const HostCode& host_code, const Culprit* culprit) {
  Removal removal;
  if (culprit != nullptr && !replay.host_work().empty()) {
    removal.edit.host_cuts =
        cuts_for_sightings(sightings_of(*culprit, replay, host_code), replay.host_work());
  } else {
    std::ranges::copy_if(replay.host_work(), std::back_inserter(removal.edit.host_cuts),
                         [](const Stretch& work) { return work.length_ns() >= loop_overhead_ns; });
  }
  for (const Stretch& cut : removal.edit.host_cuts) {
    removal.count += cut.length_ns() != 0 ? 1 : 0;
    removal.time_ns += cut.length_ns();
  }
  return removal;
}

/// Turns removals from the excerpt into trials of the whole run.
class TrialMaker {
 public:
  TrialMaker(const model::Catalog& catalog, const Replay& replay, const WholeRun& whole,
             bool is_whole_run)
      : catalog_(catalog),
        replay_(replay),
        idle_ns_(whole.active.length_ns() - whole.busy_ns),
        can_predict_(replay.is_honest() && whole.is_unbroken) {
    if (is_whole_run) {
      return;
    }
    // An excerpt stands for its run only if the devices were about as busy in both.
    constexpr double max_difference = 0.15;
    const double excerpt_ns = std::max(1.0, static_cast<double>(replay.active().length_ns()));
    const double whole_ns = std::max(1.0, static_cast<double>(whole.active.length_ns()));
    const double difference = (static_cast<double>(replay.busy_ns()) / excerpt_ns) -
                              (static_cast<double>(whole.busy_ns) / whole_ns);
    can_predict_ = can_predict_ && std::abs(difference) <= max_difference;
    scale_ = std::max(1.0, whole_ns / excerpt_ns);
  }

  [[nodiscard]] Trial make(const Removal& removal) const {
    Trial trial{.count = static_cast<std::uint64_t>(
                    times_factor(static_cast<std::int64_t>(removal.count), scale_)),
                .time_ns = times_factor(removal.time_ns, scale_),
                .name = catalog_.names[heaviest_id(removal.weights_by_name)]};
    std::map<model::Id, std::int64_t> weights_by_frame;
    for (const auto& [stack, weight] : removal.weights_by_stack) {
      add_to(weights_by_frame[call_site_frame(catalog_, stack)], weight);
    }
    if (const model::Id frame = heaviest_id(weights_by_frame); is_known_frame(catalog_, frame)) {
      trial.place = place_of(catalog_, frame);
    }
    if (can_predict_) {
      trial.gain_ns = removal.count != 0 ? gain_ns(removal.edit) : 0;
    }
    return trial;
  }

 private:
  [[nodiscard]] std::int64_t gain_ns(const Edit& edit) const {
    const std::int64_t replayed_ns = times_factor(replay_.gain_ns(edit), scale_);
    if (edit.drops_waits || edit.frees_queues || !edit.dropped_commands.empty()) {
      return replayed_ns;
    }
    // A quicker host only closes gaps. A replay may gain more, from an excerpt that is idler than
    // its run, or by overlapping queues whose dependencies the trace does not list.
    std::int64_t most_ns = idle_ns_;
    add_to(most_ns, replay_.active().begin_ns - replay_.commands().front().call_begin_ns);
    if (!replay_.host_work().empty()) {
      add_to(most_ns, std::max<std::int64_t>(
                          0, replay_.host_work().back().end_ns - replay_.active().end_ns));
    }
    for (const std::int64_t ns : edit.shortenings_ns) {
      add_to(most_ns, times_factor(ns, scale_));
    }
    return std::min(replayed_ns, std::max<std::int64_t>(most_ns, 0));
  }

  const model::Catalog& catalog_;
  const Replay& replay_;
  std::int64_t idle_ns_;  ///< between the whole run's first command and its last
  bool can_predict_;
  double scale_ = 1;
};

}  // namespace

void run_trials(const model::Catalog& catalog, const Excerpt& excerpt, const HostCode& host_code,
                const WholeRun& whole, Causes& causes) {
  const Replay replay(catalog, excerpt);
  if (replay.commands().empty()) {
    return;
  }
  const TrialMaker maker(catalog, replay, whole, excerpt.is_whole_run());
  const std::vector<Culprit>& culprits = causes.culprits[HostPhase::late];
  const std::int64_t late_ns =
      std::max(whole.host_late_ns - causes.late_in_calls_ns, causes.late_in_own_code_ns);
  // The main culprit holds 40% of the late time, or an eighth of all the time with commands.
  const std::int64_t least_ns = std::min(late_ns / 5 * 2, whole.active.length_ns() / 8);
  const Culprit* main_culprit =
      !culprits.empty() && culprits.front().idle_ns >= least_ns ? &culprits.front() : nullptr;
  const Removal host_work = without_host_work(replay, host_code, main_culprit);
  Removal waits = without_waits(replay);

  auto& trials = causes.trials;
  trials[Change::no_host_work] = maker.make(host_work);
  if (main_culprit != nullptr) {
    trials[Change::no_host_work].place = main_culprit->place;
  }
  trials[Change::no_waits] = maker.make(waits);
  waits.edit.host_cuts = host_work.edit.host_cuts;
  trials[Change::no_waits_nor_host_work] = maker.make(waits);
  trials[Change::no_launch_cost] = maker.make(without_launch_cost(catalog, replay));
  trials[Change::no_repeated_copies] = maker.make(without_repeated_copies(replay));
  trials[Change::no_tiny_copies] = maker.make(without_tiny_copies(replay));
  trials[Change::no_repeated_builds] = maker.make(without_repeated_builds(replay));
  trials[Change::no_repeated_allocations] = maker.make(without_repeated_allocations(replay));
  trials[Change::no_chain] = maker.make(without_chain(replay));
}

}  // namespace kernlap::analyze
