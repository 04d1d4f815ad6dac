#include "analyze/merging/participants.hpp"

#include <algorithm>

namespace kernlap::analyze {
namespace {

/// Books one collective, for which `durations` has each participant's time.
void book_collective(const std::vector<std::int64_t>& durations, std::vector<Straggler>& accounts) {
  const auto shortest = std::ranges::min_element(durations);
  std::int64_t all_waits_ns = 0;
  for (std::size_t participant = 0; participant < durations.size(); ++participant) {
    const std::int64_t wait_ns = durations[participant] - *shortest;
    ++accounts[participant].collectives;
    add_to(accounts[participant].own_wait_ns, wait_ns);
    add_to(all_waits_ns, wait_ns);
  }
  if (all_waits_ns != 0) {
    Straggler& last = accounts[static_cast<std::size_t>(shortest - durations.begin())];
    ++last.last_arrivals;
    add_to(last.wait_ns, all_waits_ns / (std::ssize(durations) - 1));
  }
}

}  // namespace

void Participants::add_run(std::size_t run, const model::Catalog& catalog, const RunTotals& totals,
                           MergedDevices& devices) {
  const std::vector<std::optional<DeviceTimes>>& times = totals.timeline.device_times;
  for (model::Id id = 1; id < times.size(); ++id) {
    const std::optional<std::uint32_t> number = devices.number_of(catalog, id);
    if (!number || !times[id] || times[id]->communication_ns == 0) {
      continue;
    }
    Participant participant{.run = run, .device_id = *number, .times = *times[id]};
    for (const EventTotals& row : totals.by_key) {
      if (row.site.device == id && (row.site.flags & model::Site::collective) != 0) {
        participant.collectives += row.count();
      }
    }
    participants_.push_back(participant);
    Durations& durations = durations_.emplace_back();
    if (id < totals.collectives.size()) {
      for (const Collective& collective : totals.collectives[id]) {
        durations[catalog.names[collective.name]].push_back(collective.duration_ns);
      }
    }
  }
}

std::optional<Straggler> Participants::find_straggler() const {
  if (participants_.size() < 2) {
    return std::nullopt;
  }
  std::vector<Straggler> accounts(participants_.size());
  for (const auto& [name, of_the_first] : durations_.front()) {
    // Only their order tells which launches are one collective, so each must have run them all.
    std::vector<const std::vector<std::int64_t>*> lists;
    for (const Durations& durations : durations_) {
      const auto found = durations.find(name);
      if (found != durations.end() && found->second.size() == of_the_first.size()) {
        lists.push_back(&found->second);
      }
    }
    if (lists.size() != durations_.size()) {
      continue;
    }
    std::vector<std::int64_t> durations(lists.size());
    for (std::size_t launch = 0; launch < of_the_first.size(); ++launch) {
      std::ranges::transform(lists, durations.begin(),
                             [&](const auto* list) { return (*list)[launch]; });
      book_collective(durations, accounts);
    }
  }
  const auto worst = std::ranges::max_element(accounts, {}, &Straggler::wait_ns);
  worst->participant = static_cast<std::size_t>(worst - accounts.begin());
  return worst->wait_ns != 0 ? std::optional(*worst) : std::nullopt;
}

void Participants::move_into(TraceSummary& summary) {
  summary.straggler = find_straggler();
  summary.participants = std::move(participants_);
}

}  // namespace kernlap::analyze
