// The device stands idle between commands, because the host is busy with something else.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// Names the zone that holds much of the late time, after a space. It may be empty.
std::string describe_late_zone(const Review& review) {
  const TraceSummary& summary = review.summary();
  const double late_ns = real(summary.host_late_ns);
  const auto zone = std::ranges::max_element(summary.zones, {}, &ZoneRow::self_host_late_ns);
  if (zone == summary.zones.end()) {
    return {};
  }
  // Several threads can be in one zone at once, and then their sum is more than the gaps.
  const double zone_ns = std::min(review.per_run(real(zone->self_host_late_ns)), late_ns);
  if (zone_ns <= late_ns / 4) {
    return {};
  }
  return fmt::format(" The zone {} holds {} of that time.", quoted_name(summary.path_of(*zone)),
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
  std::string functions;
  for (const Culprit& culprit : causes.culprits[HostPhase::late]) {
    if (real(culprit.idle_ns) >= late_ns / 10 && (zone.empty() || !culprit.is_range)) {
      functions += fmt::format("{} {} in {}", functions.empty() ? "" : ",",
                               base::format_time(culprit.idle_ns), name_of_culprit(culprit));
    }
  }
  if (!functions.empty()) {
    return fmt::format("{} It spent{}.", text, functions);
  }
  if (zone.empty() && causes.host_during_idle.empty()) {
    text +=
        " Mark the host's work with KERNLAP_ZONE, or with your framework's ranges, to see what "
        "fills the gaps.";
  }
  return text;
}

std::string describe_main_culprit(const Review& review, const std::vector<Culprit>& culprits) {
  const Culprit& first = culprits.front();
  std::string text =
      fmt::format("{} keeps the device waiting for {}, which is {}.", name_of_culprit(first),
                  base::format_time(first.idle_ns), review.share_of_run(real(first.idle_ns)));
  if (first.is_range && !is_data_loader(first)) {
    return text + describe_late_zone(review);
  }
  text += circumstances_of(first);
  if (!first.is_range) {
    text += describe_late_zone(review);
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
  const double own_work_ns =
      std::max(real(summary.host_late_ns) - in_calls_ns, real(causes.late_in_own_code_ns));
  if (own_work_ns < review.working_ns() / 4) {
    return;
  }
  const std::vector<Culprit>& culprits = causes.culprits[HostPhase::late];
  const Trial& trial = review.trial(Change::no_host_work);
  const double late_ns = std::max(real(summary.host_late_ns), own_work_ns);
  if (trial.place && !culprits.empty()) {
    review.add("host_busy", late_ns, describe_main_culprit(review, culprits),
               advice_on(culprits.front()), trial);
  } else {
    review.add("host_busy", late_ns, describe_spread_work(review, late_ns), advice_on({}), trial);
  }
}

}  // namespace kernlap::analyze
