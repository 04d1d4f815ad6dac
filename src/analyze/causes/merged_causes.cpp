#include "analyze/causes/merged_causes.hpp"

#include <algorithm>
#include <utility>

#include "analyze/findings/review.hpp"

namespace kernlap::analyze {
namespace {

constexpr std::array summed_cause_times{&Causes::late_in_calls_ns, &Causes::late_in_own_code_ns,
                                        &Causes::launch_gaps_ns, &Causes::long_late_ns,
                                        &Causes::long_late_in_launch_gaps_ns};

/// Makes the rows sum to `idle_ns`. What is missing goes to `flexible`. What is too much comes off
/// that cause first, and then off the largest.
void settle_ledger(IdleLedger& ledger, std::int64_t idle_ns, IdleCause flexible) {
  std::int64_t excess_ns = 0;
  for (const std::int64_t ns : ledger.values) {
    add_to(excess_ns, ns);
  }
  excess_ns -= std::max<std::int64_t>(idle_ns, 0);
  for (std::int64_t* row_ns = &ledger[flexible]; excess_ns != 0;
       row_ns = &*std::ranges::max_element(ledger.values)) {
    const std::int64_t taken_ns = std::min(*row_ns, excess_ns);
    *row_ns -= taken_ns;
    excess_ns -= taken_ns;
  }
}

void make_cause_unknown(IdleLedger& ledger, IdleCause cause) {
  add_to(ledger[IdleCause::unknown], std::exchange(ledger[cause], 0));
}

/// Adds the time after the device's last command.
IdleLedger closed_ledger(const OpenLedger& open, const model::Catalog& catalog,
                         const TimelineTotals& timeline, const model::RunFacts& facts,
                         std::int64_t wall_ns) {
  IdleLedger ledger = open.idle;
  const std::int64_t rest_ns = std::max<std::int64_t>(wall_ns - open.covered_ns, 0);
  const std::int64_t builds_ns = std::min(open.later_builds_ns, rest_ns);
  ledger[IdleCause::build] += builds_ns;
  ledger[IdleCause::exit] = rest_ns - builds_ns;

  if (!shows_start_of_program(catalog, facts)) {
    make_cause_unknown(ledger, IdleCause::start_up);
  }
  if (!shows_end_of_program(facts) || timeline.unrecorded_ns > open.unrecorded_ns) {
    make_cause_unknown(ledger, IdleCause::exit);
  }
  return ledger;
}

bool is_same_function(const Place& one, const Place& other) {
  return one.function == other.function && one.file == other.file && one.module == other.module;
}

void add_culprits(std::vector<Culprit>& sums, const std::vector<Culprit>& culprits) {
  for (const Culprit& culprit : culprits) {
    const auto known = std::ranges::find_if(
        sums, [&](const Culprit& sum) { return is_same_function(sum.place, culprit.place); });
    if (known == sums.end()) {
      sums.push_back(culprit);
    } else {
      add_to(known->idle_ns, culprit.idle_ns);
      add_to(known->line_ns, known->place.line == culprit.place.line ? culprit.line_ns : 0);
      add_to(known->removable_ns, culprit.removable_ns);
    }
  }
  constexpr std::size_t max_kept = 16;
  std::ranges::stable_sort(sums, std::greater(), &Culprit::idle_ns);
  sums.resize(std::min(sums.size(), max_kept));
}

void add_trial(Trial& sum, const Trial& trial) {
  if (sum.count == 0 || !sum.place) {
    sum.name = trial.count != 0 ? trial.name : sum.name;
    sum.place = trial.place;
  }
  sum.count += trial.count;
  add_to(sum.time_ns, trial.time_ns);
  if (sum.gain_ns && trial.gain_ns) {
    add_to(*sum.gain_ns, *trial.gain_ns);
  } else {
    sum.gain_ns.reset();
  }
}

}  // namespace

bool shows_start_of_program(const model::Catalog& catalog, const model::RunFacts& facts) {
  return facts.start_ns - facts.shift_ns <= catalog.runs[1].start_ns;
}

bool shows_end_of_program(const model::RunFacts& facts) {
  const bool window_ends_early = facts.to_ns && facts.end_ns >= facts.to_ns;
  return !window_ends_early && facts.progress.ended && !facts.progress.unrecorded_since_ns;
}

void MergedCauses::add_causes(const Causes& causes) {
  for (const HostIdleRow& row : causes.host_during_idle) {
    const FunctionName name{row.place.file, row.place.module, row.place.function};
    HostIdleRow& sum = host_rows_.try_emplace(name, HostIdleRow{row.place}).first->second;
    add_to(sum.idle_ns, row.idle_ns);
    add_to(sum.start_up_ns, row.start_up_ns);
    add_to(sum.line_ns, sum.place.line == row.place.line ? row.line_ns : 0);
  }
  for (std::size_t phase = 0; phase < causes.culprits.values.size(); ++phase) {
    add_culprits(sums_.culprits.values.at(phase), causes.culprits.values.at(phase));
  }
  if (runs_++ == 0) {
    sums_.trials = causes.trials;
  } else {
    for (std::size_t change = 0; change < causes.trials.values.size(); ++change) {
      add_trial(sums_.trials.values.at(change), causes.trials.values.at(change));
    }
  }
  for (const auto time : summed_cause_times) {
    add_to(sums_.*time, causes.*time);
  }
  sums_.launch_gaps += causes.launch_gaps;
}

void MergedCauses::add_run(const model::Catalog& catalog, const RunTotals& run,
                           const model::RunFacts& facts, const RunRow& row,
                           MergedDevices& devices) {
  const std::vector<Usage>& usages = run.timeline.devices;
  const std::int64_t wall_ns = row.split.wall_ns();
  for (model::Id id = 1; id < usages.size(); ++id) {
    const std::optional<std::uint32_t> number = devices.number_of(catalog, id);
    if (!number || usages[id].step_ns == 0) {
      continue;
    }
    // Stored totals have no ledger, so all of their idle time is unknown.
    IdleLedger ledger;
    if (id < run.causes.devices.size() && run.causes.devices[id]) {
      ledger = closed_ledger(*run.causes.devices[id], catalog, run.timeline, facts, wall_ns);
    }
    settle_ledger(ledger, wall_ns - usages[id].total_ns(), IdleCause::unknown);
    for (std::size_t cause = 0; cause < ledger.values.size(); ++cause) {
      add_to(ledgers_[*number].values.at(cause), ledger.values.at(cause));
    }
  }
  add_causes(run.causes.causes);
}

void MergedCauses::move_into(TraceSummary& summary) {
  const bool knows_idle_time = Review(summary).knows_idle_time();
  for (auto& [number, ledger] : ledgers_) {
    DeviceRow& device = summary.devices.at(number);
    for (std::int64_t& ns : ledger.values) {
      ns /= static_cast<std::int64_t>(device.runs);
    }
    if (!knows_idle_time) {
      // The gaps may hold work that was lost or has no time.
      for (const IdleCause cause :
           {IdleCause::start_up, IdleCause::host_late, IdleCause::round_trip, IdleCause::dependency,
            IdleCause::launch_latency, IdleCause::exit}) {
        make_cause_unknown(ledger, cause);
      }
    }
    device.idle = ledger;
    settle_ledger(ledger, summary.split.wall_ns() - device.busy_ns.value_or(0), IdleCause::unknown);
    device.fitted_idle = ledger;
  }
  if (!knows_idle_time || runs_ == 0) {
    return;
  }

  for (auto& [name, row] : host_rows_) {
    row.idle_ns /= runs_;
    row.start_up_ns /= runs_;
    row.line_ns /= runs_;
    sums_.host_during_idle.push_back(std::move(row));
  }
  std::ranges::stable_sort(sums_.host_during_idle, std::greater(), &HostIdleRow::idle_ns);
  for (std::vector<Culprit>& culprits : sums_.culprits.values) {
    for (Culprit& culprit : culprits) {
      culprit.idle_ns /= runs_;
      culprit.line_ns /= runs_;
      culprit.removable_ns /= runs_;
    }
  }
  for (Trial& trial : sums_.trials.values) {
    trial.count /= runs_;
    trial.time_ns /= runs_;
    if (trial.gain_ns) {
      *trial.gain_ns /= runs_;
    }
  }
  for (const auto time : summed_cause_times) {
    sums_.*time /= runs_;
  }
  sums_.launch_gaps /= runs_;
  summary.causes = std::move(sums_);
}

}  // namespace kernlap::analyze
