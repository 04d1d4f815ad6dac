// The device is idle for most of the run, and no other finding says why.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// How to speak of one cause of idle time.
struct CauseWords {
  std::string_view when;
  std::string_view advice;
  std::optional<HostPhase> phase;  ///< whose culprit to name
};

constexpr EnumArray<IdleCause, CauseWords, idle_cause_names.size()> cause_words{{{
    {"before its first command",
     "Shorten the start-up, start the device's work earlier, or give each run more work.",
     HostPhase::start_up},
    {"while the host built device code",
     "Save the built binaries and load them the next time, or keep the driver's cache on."},
    {"while the host had not yet enqueued the next command",
     "Give the device more work at a time, and enqueue it before the host turns to other things.",
     HostPhase::late},
    {"in round trips to the host", "Enqueue more work before each wait."},
    {"while commands waited for other queues",
     "Drop the dependencies that the data does not need."},
    {"between the launch of a command and its start",
     "A kernel's first launch may compile or load it, so keep the driver's cache on. Otherwise, "
     "launch fewer and larger commands."},
    {"after its last command",
     "Shorten what the host does at the end, or overlap it with the device's work.",
     HostPhase::exit},
    {"for a reason that the trace does not show",
     "Record the host's calls too, and look for user events, missing flushes and other programs on "
     "the device."},
}}};

IdleCause largest_cause(const IdleLedger& ledger) {
  return static_cast<IdleCause>(std::ranges::max_element(ledger.values) - ledger.values.begin());
}

/// Such a finding tells how the device works, and nothing of why it does not.
bool is_of_busy_time(const Finding& finding) {
  constexpr auto codes = std::to_array<std::string_view>(
      {"exposed_communication", "device_underused", "slowing_kernel", "two_speeds"});
  return std::ranges::count(codes, finding.code) != 0;
}

/// Names the host code that holds much of a cause's time.
const Culprit* culprit_of_cause(const Review& review, IdleCause cause, double cause_ns) {
  const std::optional<HostPhase> phase = cause_words[cause].phase;
  if (!phase || review.summary().causes.culprits[*phase].empty()) {
    return nullptr;
  }
  const Culprit& culprit = review.summary().causes.culprits[*phase].front();
  return real(culprit.idle_ns) >= cause_ns / 5 ? &culprit : nullptr;
}

/// A sentence on the next largest cause, after a space, if it is at least half as large.
std::string describe_second_cause(IdleLedger ledger, IdleCause first) {
  const std::int64_t first_ns = std::exchange(ledger[first], 0);
  const IdleCause second = largest_cause(ledger);
  if (ledger[second] <= first_ns / 2) {
    return {};
  }
  return fmt::format(" Another {} passed {}.", base::format_time(ledger[second]),
                     cause_words[second].when);
}

}  // namespace

void check_mostly_idle(Review& review) {
  const TraceSummary& summary = review.summary();
  const double idle_ns =
      review.wall_ns() - real(summary.split.kernels_ns) - real(summary.split.transfers_ns);
  const auto busiest = std::ranges::max_element(summary.devices, {}, &DeviceRow::busy_ns);
  if (!review.knows_idle_time() || idle_ns <= review.wall_ns() / 2 ||
      busiest == summary.devices.end() || !busiest->idle) {
    return;
  }
  const IdleLedger& ledger = *busiest->idle;
  const IdleCause cause = largest_cause(ledger);
  const double cause_ns = real(ledger[cause]);
  if (cause == IdleCause::unknown && summary.split.unrecorded_ns != 0) {
    return;  // The device may have been busy with what was enqueued in the unrecorded time.
  }

  // Any short program spends most of its time on starting and ending, and needs no advice for that.
  constexpr double long_ns = 5e8;
  const bool is_at_an_end = cause == IdleCause::start_up || cause == IdleCause::exit;
  const bool has_slow_end = is_at_an_end && cause_ns >= std::max(review.wall_ns() / 2, long_ns);
  constexpr double noticeable_ns = 1e8;
  const bool is_hardly_used = idle_ns >= std::max(review.wall_ns() * 2 / 3, noticeable_ns);
  // Another profiler's trace has no command, and is a stretch that its owner chose to look at.
  const bool is_chosen_stretch = summary.runs.front().run.command.empty();
  const bool is_in_every_program = is_at_an_end || cause == IdleCause::build;
  const bool is_worth_saying =
      idle_ns >= long_ns || is_hardly_used || is_chosen_stretch || !is_in_every_program;
  const bool is_explained = std::ranges::any_of(review.findings(), [&](const Finding& other) {
    return review.matters(real(other.gain_ns)) && (is_in_every_program || !is_of_busy_time(other));
  });
  if (!has_slow_end && (is_explained || !is_worth_saying)) {
    return;
  }
  Finding finding{
      .code = "mostly_idle",
      .evidence = fmt::format("The device was idle for {}. The largest part, {}, passed {}.",
                              review.share_of_run(idle_ns), base::format_time(cause_ns),
                              cause_words[cause].when),
      .advice = std::string(cause_words[cause].advice),
      .gain_ns = ledger[cause]};
  if (const Culprit* culprit = culprit_of_cause(review, cause, cause_ns)) {
    finding.evidence += fmt::format(" {} holds {} of that.{}", name_of_culprit(*culprit),
                                    base::format_time(std::min(culprit->idle_ns, ledger[cause])),
                                    circumstances_of(*culprit));
    finding.place = culprit->place;
    // Nothing overlaps the start-up or the exit, so the run is shorter by just what is taken out.
    if (is_at_an_end && real(culprit->removable_ns) >= cause_ns / 2) {
      finding.expected_gain_ns = std::min(culprit->removable_ns, ledger[cause]);
    }
  }
  finding.evidence += describe_second_cause(ledger, cause);
  review.insist(std::move(finding));
}

}  // namespace kernlap::analyze
