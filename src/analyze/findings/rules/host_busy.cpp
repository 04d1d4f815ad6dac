// The device stands idle between commands, because the host is busy with something else.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// Names the zone that holds much of the late time, after a space. It may be empty.
std::string describe_late_zone(const Review& review) {
  const TraceSummary& summary = review.summary();
  const double late_ns = real(summary.host_late_ns);
  const auto zone = std::ranges::max_element(summary.zones, {}, &ZoneRow::self_host_late_ns);
  // These times count all threads, and a framework runs its operators on many.
  if (zone == summary.zones.end() || !summary.operators.empty()) {
    return {};
  }
  // Several threads can be in one zone at once, and then their sum is more than the gaps.
  const double zone_ns = std::min(review.per_run(real(zone->self_host_late_ns)), late_ns);
  if (zone_ns <= late_ns / 4) {
    return {};
  }
  constexpr std::size_t longest_path = 60;
  const std::string path = summary.path_of(*zone);
  return fmt::format(" The zone {} holds {} of that time.",
                     quoted_name(path.size() <= longest_path ? path : zone->name),
                     base::format_time(zone_ns));
}

/// Whether the code is a framework's input pipeline, by the names that the frameworks give it.
bool is_data_loader(const Culprit& culprit) {
  std::string names = culprit.place.function + ' ' + culprit.inside;
  std::ranges::transform(names, names.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return std::ranges::any_of(
      std::array{"dataloader", "data_loader", "iteratorgetnext", "multideviceiterator"},
      [&](const char* word) { return names.find(word) != std::string::npos; });
}

std::string_view advice_on(const Culprit& culprit) {
  if (is_data_loader(culprit)) {
    return "The device is starved by the data loader. Give it more workers, prefetch the next "
           "batch, or make decoding cheaper.";
  }
  if (culprit.is_blocked) {
    return "Wait less there, or enqueue the next kernels before it so that the device works "
           "meanwhile.";
  }
  return "Shorten that work, or enqueue the next kernels before it so that the two overlap.";
}

/// The evidence where no single function or range holds most of the time.
std::string describe_spread_work(const Review& review, double late_ns) {
  std::string text = fmt::format(
      "Between commands, the device stood idle for {} ({}) while the host was busy elsewhere.",
      base::format_time(late_ns), review.share_of_run(late_ns));
  const std::string zone = describe_late_zone(review);
  text += zone;
  const Causes& causes = review.summary().causes;
  // Of ranges, those that launch are no culprits, but they are still where the time went.
  std::vector<Culprit> culprits = causes.culprits[HostPhase::late];
  if (causes.late_in_own_code_ns + causes.late_in_calls_ns == 0) {
    culprits.clear();
    for (const HostIdleRow& row : causes.host_during_idle) {
      culprits.push_back(
          {.place = row.place, .is_range = true, .idle_ns = row.idle_ns - row.start_up_ns});
    }
    std::ranges::stable_sort(culprits, std::greater(), &Culprit::idle_ns);
  }
  std::string functions;
  for (const Culprit& culprit : culprits | std::views::take(3)) {
    if (real(culprit.idle_ns) >= late_ns / 10 && (zone.empty() || !culprit.is_range)) {
      functions += fmt::format("{} {} in {}", functions.empty() ? "" : ",",
                               base::format_time(culprit.idle_ns), name_of_culprit(culprit));
    }
  }
  if (!functions.empty()) {
    return fmt::format("{} It spent{}.", text, functions);
  }
  if (zone.empty() && causes.late_in_own_code_ns == 0) {
    text +=
        " Mark the host's work with KERNLAP_ZONE, or with your framework's ranges, to see what "
        "fills the gaps.";
  }
  return text;
}

std::string describe_main_culprit(const Review& review, const std::vector<Culprit>& culprits) {
  const Culprit& first = culprits.front();
  const std::string name = name_of_culprit(first);
  const std::string time = base::format_time(first.idle_ns);
  const std::string share = review.share_of_run(real(first.idle_ns));
  std::string text =
      first.is_range && !is_data_loader(first)
          ? fmt::format("The zone {} holds {} in which the device waits for the host, which is {}.",
                        name, time, share)
          : fmt::format("{} keeps the device waiting for {}, which is {}.", name, time, share);
  if (!first.is_range) {
    text += circumstances_of(first) + describe_late_zone(review);
  }
  if (culprits.size() > 1 && culprits[1].idle_ns >= first.idle_ns / 4) {
    text += fmt::format(" {} adds {}.", name_of_culprit(culprits[1]),
                        base::format_time(culprits[1].idle_ns));
  }
  return text;
}

}  // namespace

void check_host_busy(Review& review) {
  const TraceSummary& summary = review.summary();
  const Causes& causes = summary.causes;
  if (!review.knows_idle_time() || summary.launches.timed < 3) {
    return;
  }
  // Time in the API's own calls is not the host's work. Samples show it, and so do allocations.
  const double in_calls_ns =
      std::max(real(causes.late_in_calls_ns),
               review.has("repeated_allocations")
                   ? real(review.trial(Change::no_repeated_allocations).time_ns)
                   : 0.0);
  // In a framework, even a long gap between two operators is the cost of launching.
  const double dispatch_ns =
      summary.operators.empty() ? 0 : real(causes.long_late_in_launch_gaps_ns);
  const double long_late_ns =
      real(std::max(summary.host_late_ns, causes.long_late_ns)) - dispatch_ns;
  const double own_work_ns = std::max(long_late_ns - in_calls_ns, real(causes.late_in_own_code_ns));
  const std::vector<Culprit>& culprits = causes.culprits[HostPhase::late];
  const double first_ns = culprits.empty() ? 0 : real(culprits.front().idle_ns);
  if (own_work_ns < review.working_ns() / 4 && first_ns < review.working_ns() / 7) {
    return;
  }
  const Trial& trial = review.trial(Change::no_host_work);
  const double late_ns = std::max({long_late_ns, own_work_ns, first_ns});
  if (trial.place && !culprits.empty()) {
    // Its last call may follow the last command, and so lie in no gap.
    review.add("host_busy", std::max(late_ns, real(trial.gain_ns.value_or(0))),
               describe_main_culprit(review, culprits), advice_on(culprits.front()), trial);
  } else {
    review.add("host_busy", late_ns, describe_spread_work(review, late_ns), advice_on({}), trial);
  }
}

}  // namespace kernlap::analyze
