#include "analyze/causes/replay.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/kinds.hpp"

namespace kernlap::analyze {
namespace {

/// The median, or `otherwise` of no values.
std::int64_t median_or(std::vector<std::int64_t> values, std::int64_t otherwise) {
  if (values.empty()) {
    return otherwise;
  }
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Processes that each have devices of their own, as the ranks of a job do, are alike and apart.
/// The first then stands for them all. It returns none where all commands belong together.
std::optional<model::Id> process_that_stands_for_all(const model::Catalog& catalog,
                                                     const model::Batch& events) {
  std::map<model::Id, model::Id> users_of_devices;
  std::optional<model::Id> first;
  for (const model::Site& site : events.sites) {
    if (model::is_device_command(site.kind)) {
      const model::Id process = process_of_site(catalog, site);
      if (users_of_devices.try_emplace(site.device, process).first->second != process) {
        return std::nullopt;
      }
      first = first.value_or(process);
    }
  }
  return first;
}

}  // namespace

/// Tells how much host time was cut out before each of a rising series of times.
class HostCuts {
 public:
  explicit HostCuts(std::vector<Stretch> cuts) : cuts_(std::move(cuts)) {
    std::ranges::sort(cuts_, {}, &Stretch::begin_ns);
  }

  std::int64_t before(std::int64_t time_ns) {
    for (; next_ < cuts_.size() && cuts_[next_].begin_ns < time_ns; ++next_) {
      const std::int64_t from_ns = std::max(cuts_[next_].begin_ns, counted_until_ns_);
      counted_until_ns_ = std::max(from_ns, std::min(cuts_[next_].end_ns, time_ns));
      total_ns_ += counted_until_ns_ - from_ns;
      if (cuts_[next_].end_ns > time_ns) {
        break;
      }
    }
    return total_ns_;
  }

 private:
  std::vector<Stretch> cuts_;
  std::size_t next_ = 0;
  std::int64_t counted_until_ns_ = model::missing;
  std::int64_t total_ns_ = 0;
};

/// One pass over the steps, in recorded order, that works out the replayed time of each.
class Replay::Sweep {
 public:
  Sweep(const Replay& replay, const Edit& edit)
      : replay_(replay),
        edit_(edit),
        cuts_(cuts_of(replay, edit)),
        command_ns_(replay.commands_.size()),
        wait_begin_ns_(replay.waits_.size()),
        queues_(replay.queue_numbers_.size()),
        devices_(replay.device_numbers_.size()),
        device_full_until_ns_(devices_.size(), model::missing),
        nodes_(replay.awaited_by_node_.size()) {}

  /// Returns when the replay ends.
  std::int64_t run() {
    for (const Step& step : replay_.steps_) {
      switch (step.kind) {
        case StepKind::call:
          command_ns_[step.index] = host_time_ns(step.time_ns);
          break;
        case StepKind::start:
          start(step.index);
          break;
        case StepKind::end:
        case StepKind::end_at_start:
          end(step.index);
          break;
        case StepKind::wait_begin:
          wait_begin_ns_[step.index] = host_time_ns(step.time_ns);
          break;
        case StepKind::wait_end:
          end_wait(step.index);
          break;
      }
      if (step.time_ns <= replay_.host_end_ns_) {
        host_end_ns_ = host_time_ns(step.time_ns) + (replay_.host_end_ns_ - step.time_ns);
      }
    }
    return std::max(host_end_ns_, all_devices_.replayed_ns);
  }

  // What the recording shows, which is the same in every sweep.
  std::vector<std::int64_t> latencies_ns;
  std::vector<std::int64_t> hand_overs_ns;
  std::vector<std::uint32_t> chained_commands;

 private:
  /// When some commands had all ended.
  struct Moment {
    std::int64_t recorded_ns = model::missing;
    std::int64_t replayed_ns = model::missing;

    void include(const Moment& other) {
      recorded_ns = std::max(recorded_ns, other.recorded_ns);
      replayed_ns = std::max(replayed_ns, other.replayed_ns);
    }
  };

  struct Node {
    Moment work;  ///< of its own commands
    Moment awaited;
    bool has_work = false;
    bool knows_awaited = false;
  };

  static bool drops_command(const Edit& edit, std::uint32_t index) {
    return !edit.dropped_commands.empty() && edit.dropped_commands[index];
  }

  static bool drops_wait(const Replay& replay, const Edit& edit, std::size_t index) {
    const Wait& wait = replay.waits_[index];
    return (edit.drops_waits && index + 1 != replay.waits_.size()) ||
           (wait.is_blocking_call && drops_command(edit, wait.command));
  }

  static std::vector<Stretch> cuts_of(const Replay& replay, const Edit& edit) {
    std::vector<Stretch> cuts = edit.host_cuts;
    for (std::uint32_t index = 0; index < edit.dropped_commands.size(); ++index) {
      if (edit.dropped_commands[index]) {
        const model::Command& command = replay.commands_[index];
        cuts.push_back({command.call_begin_ns, command.call_end_ns});
      }
    }
    for (std::size_t index = 0; index < replay.waits_.size(); ++index) {
      if (drops_wait(replay, edit, index)) {
        // A call that no longer blocks still has to enqueue its command.
        const Wait& wait = replay.waits_[index];
        const std::int64_t kept_ns =
            wait.is_blocking_call ? std::min(replay.usual_call_ns_, wait.stretch.length_ns()) : 0;
        cuts.push_back({wait.stretch.begin_ns + kept_ns, wait.stretch.end_ns});
      }
    }
    return cuts;
  }

  std::int64_t host_time_ns(std::int64_t recorded_ns) {
    return recorded_ns - cuts_.before(recorded_ns) - gained_in_waits_ns_;
  }

  /// When all that a node waits for had ended. A marker passes that on to those who wait for it.
  Moment awaited_by(std::uint32_t node, int depth = 0) {
    // Earlier markers of a chain are nearly always known already. This ends a cycle in a bad file.
    constexpr int max_depth = 64;
    if (!nodes_[node].knows_awaited && depth < max_depth) {
      nodes_[node].knows_awaited = true;
      for (const std::uint32_t other : replay_.awaited_by_node_[node]) {
        const Moment ended =
            nodes_[other].has_work ? nodes_[other].work : awaited_by(other, depth + 1);
        nodes_[node].awaited.include(ended);
      }
    }
    return nodes_[node].awaited;
  }

  /// The delays that a command would have after its call, and after the commands before it. The
  /// recording shows only the one that held it up, so the other is taken to be as usual.
  std::pair<std::int64_t, std::int64_t> delays_of(std::uint32_t index, std::int64_t ready_ns) {
    const model::Command& command = replay_.commands_[index];
    const std::int64_t since_call_ns = command.start_ns - command.call_begin_ns;
    const std::int64_t usual_latency_ns = replay_.usual_latency_ns_;
    if (command.call_begin_ns < ready_ns) {
      const std::int64_t hand_over_ns = command.start_ns - ready_ns;
      // Just after its call, a command may still have been on its way to the device.
      if (since_call_ns > 2 * usual_latency_ns) {
        hand_overs_ns.push_back(hand_over_ns);
        return {usual_latency_ns, hand_over_ns};
      }
    } else {
      latencies_ns.push_back(since_call_ns);
    }
    // What a driver does at a kernel's first launch cannot be done any earlier.
    const std::int64_t hand_over_ns =
        replay_.seats_[index].is_first_of_name ? since_call_ns : replay_.usual_hand_over_ns_;
    const std::int64_t room_ns = ready_ns != model::missing ? command.start_ns - ready_ns : 0;
    return {since_call_ns, std::min(hand_over_ns, room_ns)};
  }

  void start(std::uint32_t index) {
    const model::Command& command = replay_.commands_[index];
    const Seat& seat = replay_.seats_[index];
    Moment ready = devices_[seat.device];
    if (seat.node) {
      const Moment awaited = awaited_by(*seat.node);
      if (awaited.recorded_ns > std::max(queues_[seat.queue].recorded_ns, command.call_begin_ns)) {
        chained_commands.push_back(index);
      }
      ready.include(awaited);
    }
    auto [latency_ns, hand_over_ns] = delays_of(index, ready.recorded_ns);
    if (edit_.frees_queues) {
      ready.replayed_ns = queues_[seat.queue].replayed_ns;
    }
    std::int64_t& time_ns = command_ns_[index];
    if (drops_command(edit_, index)) {
      time_ns = ready.replayed_ns;
      return;
    }
    time_ns += latency_ns;
    if (ready.replayed_ns != model::missing) {
      const bool is_spared = edit_.drops_hand_overs && !seat.is_first_of_name;
      time_ns = std::max(time_ns, ready.replayed_ns + (is_spared ? 0 : hand_over_ns));
    }
    const std::int64_t start_ns = time_ns;
    time_ns += command.end_ns - command.start_ns;
    time_ns -= edit_.shortenings_ns.empty() ? 0 : edit_.shortenings_ns[index];
    if (edit_.frees_queues) {
      std::int64_t& full_until_ns = device_full_until_ns_[seat.device];
      full_until_ns = std::max(full_until_ns, start_ns) + time_on_whole_device_ns(command);
      time_ns = std::max(time_ns, full_until_ns);
    }
  }

  /// How long the command's work would take if it could be spread over all of its device.
  [[nodiscard]] std::int64_t time_on_whole_device_ns(const model::Command& command) const {
    const model::Site& site = replay_.sites_[command.site];
    const model::Device& device = replay_.catalog_.devices[site.device];
    // A GPU has engines of their own for transfers, while a CPU gives one core to each.
    const double transfer_share =
        device.is_cpu ? 1 / std::max(1.0, static_cast<double>(device.compute_units)) : 0;
    const double share = site.kind == model::Kind::kernel
                             ? std::min(1.0, share_of_device(site, device))
                             : transfer_share;
    return static_cast<std::int64_t>(share *
                                     static_cast<double>(command.end_ns - command.start_ns));
  }

  void end(std::uint32_t index) {
    const Seat& seat = replay_.seats_[index];
    const Moment ended{replay_.commands_[index].end_ns, command_ns_[index]};
    queues_[seat.queue].include(ended);
    devices_[seat.device].include(ended);
    all_devices_.include(ended);
    if (seat.node) {
      nodes_[*seat.node].work.include(ended);
      nodes_[*seat.node].has_work = true;
    }
  }

  /// Where the trace does not say what a wait was for, it was for all that had ended by its end.
  Moment awaited_in(const Wait& wait) {
    Moment awaited = wait.node ? awaited_by(*wait.node) : Moment{};
    const auto queue = replay_.queue_numbers_.find(replay_.sites_[wait.site].queue);
    if (queue != replay_.queue_numbers_.end()) {
      awaited.include(queues_[queue->second]);
    }
    return awaited.recorded_ns != model::missing ? awaited : all_devices_;
  }

  void end_wait(std::uint32_t index) {
    if (drops_wait(replay_, edit_, index)) {
      return;
    }
    const Wait& wait = replay_.waits_[index];
    const Moment awaited = awaited_in(wait);
    const std::int64_t wake_up_ns =
        wait.stretch.end_ns - std::max(wait.stretch.begin_ns, awaited.recorded_ns);
    const std::int64_t end_ns = std::max(wait_begin_ns_[index], awaited.replayed_ns) + wake_up_ns;
    gained_in_waits_ns_ += host_time_ns(wait.stretch.end_ns) - end_ns;
  }

  const Replay& replay_;
  const Edit& edit_;
  HostCuts cuts_;
  std::int64_t gained_in_waits_ns_ = 0;
  std::int64_t host_end_ns_ = model::missing;
  /// For each command, the replayed time of its call. Once it has started, that of its end.
  std::vector<std::int64_t> command_ns_;
  std::vector<std::int64_t> wait_begin_ns_;
  std::vector<Moment> queues_;
  std::vector<Moment> devices_;
  std::vector<std::int64_t> device_full_until_ns_;
  Moment all_devices_;
  std::vector<Node> nodes_;
};

Replay::Replay(const model::Catalog& catalog, const Excerpt& excerpt)
    : catalog_(catalog), sites_(excerpt.events().sites) {
  link_dependencies(excerpt.events().dependencies);
  take_events(excerpt);
  if (commands_.empty()) {
    is_honest_ = false;
    return;
  }
  seat_commands();
  order_steps();
  find_host_work();
  is_chained_.resize(commands_.size());
  // A replay adds up times of the run, which must be far from overflowing.
  constexpr std::int64_t longest_replay_ns = std::int64_t{1} << 45;
  if (steps_.back().time_ns - steps_.front().time_ns > longest_replay_ns) {
    is_honest_ = false;
    return;
  }
  learn_usual_delays();
}

void Replay::link_dependencies(const std::vector<model::Dependency>& dependencies) {
  for (const model::Dependency& dependency : dependencies) {
    const auto number_of = [&](model::CallId id) {
      return nodes_.try_emplace({dependency.process, dependency.backend, id}, nodes_.size())
          .first->second;
    };
    const std::uint32_t waiter = number_of(dependency.waiter);
    const std::uint32_t awaited = number_of(dependency.awaited);
    awaited_by_node_.resize(nodes_.size());
    awaited_by_node_[waiter].push_back(awaited);
  }
}

std::optional<std::uint32_t> Replay::node_of(const model::Site& site, model::CallId id) const {
  const auto found = nodes_.find({process_of_site(catalog_, site), site.backend, id});
  return id != 0 && found != nodes_.end() ? std::optional(found->second) : std::nullopt;
}

void Replay::take_events(const Excerpt& excerpt) {
  std::set<model::Id> launching_threads;
  std::size_t without_call = 0;
  const std::optional<model::Id> process = process_that_stands_for_all(catalog_, excerpt.events());
  for (model::Command command : excerpt.events().commands) {
    if (command.end_ns > excerpt.whole_until_ns() ||
        (process && process != process_of_site(catalog_, sites_[command.site]))) {
      continue;
    }
    if (command.call_begin_ns == model::missing || command.call_begin_ns > command.start_ns) {
      command.call_begin_ns = command.call_end_ns = command.start_ns;
      ++without_call;
    }
    launching_threads.insert(sites_[command.site].thread);
    commands_.push_back(command);
  }
  is_honest_ = 3 * without_call <= commands_.size();
  std::ranges::stable_sort(commands_, {}, &model::Command::call_begin_ns);

  for (std::uint32_t index = 0; index < commands_.size(); ++index) {
    const model::Command& command = commands_[index];
    if (blocks_its_call(sites_[command.site]) && command.call_end_ns > command.call_begin_ns) {
      waits_.push_back({.stretch = {command.call_begin_ns, command.call_end_ns},
                        .site = command.site,
                        .is_blocking_call = true,
                        .command = index});
    }
  }
  for (const model::Span& span : excerpt.events().spans) {
    const model::Site& site = sites_[span.site];
    if (span.end_ns > excerpt.whole_until_ns() || !launching_threads.contains(site.thread)) {
      continue;
    }
    if (site.kind != model::Kind::wait) {
      spans_.push_back(span);
    } else if (span.end_ns > span.begin_ns) {
      waits_.push_back({{span.begin_ns, span.end_ns}, span.site, node_of(site, span.id)});
    }
  }
  std::ranges::stable_sort(spans_, {}, &model::Span::begin_ns);
  std::ranges::stable_sort(waits_, {}, [](const Wait& wait) { return wait.stretch.end_ns; });
}

void Replay::seat_commands() {
  std::set<model::Id> names;
  seats_.reserve(commands_.size());
  for (const model::Command& command : commands_) {
    const model::Site& site = sites_[command.site];
    seats_.push_back(
        {.queue = queue_numbers_.try_emplace(site.queue, queue_numbers_.size()).first->second,
         .device = device_numbers_.try_emplace(site.device, device_numbers_.size()).first->second,
         .node = node_of(site, command.id),
         .is_first_of_name = names.insert(site.name).second});
  }
}

void Replay::order_steps() {
  steps_.reserve((3 * commands_.size()) + (2 * waits_.size()));
  for (std::uint32_t index = 0; index < commands_.size(); ++index) {
    const model::Command& command = commands_[index];
    steps_.push_back({command.call_begin_ns, index, StepKind::call});
    steps_.push_back({command.start_ns, index, StepKind::start});
    steps_.push_back({command.end_ns, index,
                      command.end_ns > command.start_ns ? StepKind::end : StepKind::end_at_start});
    host_end_ns_ = std::max(host_end_ns_, command.call_begin_ns);
  }
  for (std::uint32_t index = 0; index < waits_.size(); ++index) {
    steps_.push_back({waits_[index].stretch.begin_ns, index, StepKind::wait_begin});
    steps_.push_back({waits_[index].stretch.end_ns, index, StepKind::wait_end});
    host_end_ns_ = std::max(host_end_ns_, waits_[index].stretch.end_ns);
  }
  std::ranges::stable_sort(steps_, [](const Step& one, const Step& other) {
    return one.time_ns != other.time_ns ? one.time_ns < other.time_ns : one.kind < other.kind;
  });

  active_ = {model::time_limit_ns, model::missing};
  for (const Step& step : steps_) {
    if (step.kind == StepKind::start) {
      const std::int64_t from_ns = std::max(step.time_ns, active_.end_ns);
      active_ = {std::min(active_.begin_ns, step.time_ns),
                 std::max(from_ns, commands_[step.index].end_ns)};
      busy_ns_ += active_.end_ns - from_ns;
    }
  }
}

void Replay::find_host_work() {
  struct ApiCall {
    Stretch stretch;
    model::Id thread;
  };
  std::vector<ApiCall> calls;
  calls.reserve(commands_.size() + waits_.size());
  for (const model::Command& command : commands_) {
    calls.push_back({{command.call_begin_ns, command.call_end_ns}, sites_[command.site].thread});
  }
  for (const Wait& wait : waits_) {
    calls.push_back({wait.stretch, sites_[wait.site].thread});
  }
  for (const model::Span& span : spans_) {
    const model::Site& site = sites_[span.site];
    if (site.kind == model::Kind::build || site.kind == model::Kind::call) {
      calls.push_back({{span.begin_ns, span.end_ns}, site.thread});
    }
  }
  std::ranges::stable_sort(calls, {}, [](const ApiCall& call) { return call.stretch.begin_ns; });

  const std::int64_t first_call_ns = commands_.front().call_begin_ns;
  ApiCall latest{{first_call_ns, first_call_ns}, 0};
  std::size_t beside_another_thread = 0;
  for (const ApiCall& call : calls) {
    if (call.stretch.begin_ns > host_end_ns_) {
      break;
    }
    if (call.stretch.begin_ns > latest.stretch.end_ns) {
      host_work_.push_back({latest.stretch.end_ns, call.stretch.begin_ns});
    } else if (call.thread != latest.thread && call.thread != 0 && latest.thread != 0) {
      ++beside_another_thread;
    }
    if (call.stretch.end_ns >= latest.stretch.end_ns) {
      latest = call;
    }
  }
  is_honest_ = is_honest_ && beside_another_thread <= calls.size() / 20;
}

void Replay::learn_usual_delays() {
  std::vector<std::int64_t> calls_ns;
  for (const model::Command& command : commands_) {
    if (!blocks_its_call(sites_[command.site])) {
      calls_ns.push_back(command.call_end_ns - command.call_begin_ns);
    }
  }
  usual_call_ns_ = median_or(std::move(calls_ns), 0);

  // Which commands show a hand-over depends on the usual latency, so that is learned first.
  const Edit no_edit;
  Sweep first(*this, no_edit);
  first.run();
  usual_latency_ns_ = median_or(std::move(first.latencies_ns), 0);
  Sweep second(*this, no_edit);
  second.run();
  // A program that waits after every launch never shows one. Drivers take about this share then.
  usual_hand_over_ns_ = median_or(std::move(second.hand_overs_ns), usual_latency_ns_ / 4);
  for (const std::uint32_t command : second.chained_commands) {
    is_chained_[command] = true;
  }
}

std::int64_t Replay::gain_ns(const Edit& edit) const {
  return std::max(host_end_ns_, active_.end_ns) - Sweep(*this, edit).run();
}

double share_of_device(const model::Site& size, const model::Device& device) {
  if (device.compute_units == 0 || size.dimensions == 0) {
    return 1;
  }
  double groups = 1;
  for (std::size_t axis = 0; axis < size.dimensions; ++axis) {
    groups *= std::ceil(static_cast<double>(size.global[axis]) /
                        std::max(1.0, static_cast<double>(size.local[axis])));
  }
  if (size.local[0] == 0 && !device.is_cpu) {
    // The driver chose the size of a group, and on a GPU it would choose no fewer items than this.
    constexpr double narrowest_group = 32;
    groups = std::ceil(groups / narrowest_group);
  }
  return groups / static_cast<double>(device.compute_units);
}

}  // namespace kernlap::analyze
