#include "analyze/findings/review.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/warnings.hpp"
#include "base/text/names.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// A double up to this converts safely to a 64-bit integer.
constexpr double largest_whole_number = 0x1p62;

}  // namespace

std::string format_real_count(double count) {
  return base::format_count(static_cast<std::uint64_t>(std::min(count, largest_whole_number)));
}

std::string quoted_name(const std::string& name) {
  const std::string bare = base::bare_name(name);
  return '"' + (bare.size() > 60 ? bare.substr(0, 57) + "..." : bare) + '"';
}

std::string in_place(const std::optional<Place>& place) {
  return place ? " in " + describe(*place) : std::string();
}

std::string longest_in_place(const std::optional<Place>& place) {
  return place ? ", longest" + in_place(place) : std::string();
}

std::string name_of_culprit(const Culprit& culprit) {
  constexpr std::size_t max_bytes = 80;
  const std::string& name = culprit.place.function;
  if (culprit.place.module.find("/ld-linux") != std::string::npos) {
    return "The loading of shared libraries";
  }
  if (!culprit.is_range) {
    return describe(culprit.place);
  }
  return fmt::format("\"{}{}\"", name.substr(0, max_bytes), name.size() > max_bytes ? "..." : "");
}

std::string circumstances_of(const Culprit& culprit) {
  std::string state = culprit.is_blocked ? "blocked" : "";
  if (!culprit.inside.empty()) {
    state += fmt::format("{}in {}", state.empty() ? "" : " ", quoted_name(culprit.inside));
  }
  std::string text;
  if (culprit.place.line != 0 && culprit.line_ns < culprit.idle_ns / 10 * 9) {
    text = fmt::format(" That line holds {}, and the function's other lines the rest.",
                       base::format_time(culprit.line_ns));
  }
  text += state.empty() ? "" : fmt::format(" It is mostly {}.", state);
  for (const Place& caller : culprit.callers) {
    text += &caller == culprit.callers.data() ? " It is called from " : ", and that from ";
    text += describe(caller);
  }
  return culprit.callers.empty() ? text : text + '.';
}

Review::Review(const TraceSummary& summary)
    : summary_(summary), lacks_commands_(has_lost_events(summary)) {}

double Review::per_run(double sum) const {
  return sum / real(std::max<std::size_t>(1, summary_.runs.size()));
}

double Review::time_without_kernels_ns() const {
  return wall_ns() - real(summary_.split.kernels_ns);
}

double Review::idle_ns(IdleCause cause) const {
  double sum_ns = 0;
  double devices = 0;
  for (const DeviceRow& device : summary_.devices) {
    if (device.idle) {
      sum_ns += real((*device.idle)[cause]);
      ++devices;
    }
  }
  return sum_ns / std::max(devices, 1.0);
}

double Review::working_ns() const {
  double least_ns = wall_ns();
  for (const DeviceRow& device : summary_.devices) {
    if (device.idle) {
      const IdleLedger& idle = *device.idle;
      least_ns = std::min(least_ns, real(idle[IdleCause::start_up]) + real(idle[IdleCause::exit]));
    }
  }
  return least_ns < wall_ns() ? wall_ns() - least_ns : wall_ns();
}

std::string Review::share_of_run(double ns) const {
  return fmt::format("{} of the {}", base::format_share(std::min(ns, wall_ns()), wall_ns()),
                     summary_.split.unrecorded_ns == 0 ? "run" : "part shown");
}

bool Review::are_few(std::uint64_t commands) const {
  return commands <= summary_.launches.timed / 100;
}

bool Review::knows_idle_time() const {
  return !summary_.has_unmarked_gaps && !lacks_commands_ && are_few(summary_.launches.suspect);
}

bool Review::sees_all_commands() const {
  return knows_idle_time() && are_few(summary_.hidden_launches + summary_.hidden_transfers);
}

bool Review::matters(double gain_ns) const {
  constexpr double least_gain_ns = 2e6;
  return gain_ns >= std::max(wall_ns() / 10, least_gain_ns);
}

void Review::add(std::string_view code, double gain_ns, std::string evidence,
                 std::string_view advice) {
  add(code, gain_ns, std::move(evidence), advice, Trial{});
}

void Review::add(std::string_view code, double gain_ns, std::string evidence,
                 std::string_view advice, const Trial& trial) {
  // A replay that found nothing to take away did not see the cause, and predicts nothing.
  const std::optional<std::int64_t> expected_ns = trial.count != 0 ? trial.gain_ns : std::nullopt;
  if (!matters(gain_ns) || (expected_ns && !matters(2 * real(*expected_ns)))) {
    return;
  }
  const auto bound_ns =
      static_cast<std::int64_t>(std::min({gain_ns, wall_ns(), largest_whole_number}));
  insist({.code = std::string(code),
          .evidence = std::move(evidence),
          .advice = std::string(advice),
          .gain_ns = bound_ns,
          .expected_gain_ns =
              expected_ns ? std::optional(std::min(*expected_ns, bound_ns)) : std::nullopt,
          .place = trial.place});
}

void Review::insist(Finding finding) {
  finding.kernel = kernel_;
  const auto known = std::ranges::find(findings_, finding.code, &Finding::code);
  if (known == findings_.end()) {
    findings_.push_back(std::move(finding));
  } else if (known->gain_ns < finding.gain_ns) {
    *known = std::move(finding);
  }
}

bool Review::has(std::string_view code) const {
  return std::ranges::find(findings_, code, &Finding::code) != findings_.end();
}

}  // namespace kernlap::analyze
