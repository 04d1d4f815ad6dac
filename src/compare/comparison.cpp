#include "compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace kernlap::compare {
namespace {

/// One name on one side.
struct Side {
  bool is_present = false;
  std::vector<double> logs;  ///< of its time in each run that has one
  std::optional<double> ns;
  std::optional<double> launches;
  Timing any;
};

/// Which of a Timing's figures is compared.
using Figure = std::optional<double> Timing::*;

/// A figure that means the same in every run of both sides; null if there is none.
Figure common_figure(const std::vector<RunTimings>& base, const std::vector<RunTimings>& changed,
                     const std::string& name) {
  std::vector<const Timing*> timed;
  for (const std::vector<RunTimings>* runs : {&base, &changed}) {
    for (const RunTimings& run : *runs) {
      if (const auto found = run.by_name.find(name);
          found != run.by_name.end() && found->second.ns) {
        timed.push_back(&found->second);
      }
    }
  }
  if (std::ranges::all_of(timed,
                          [&](const Timing* it) { return it->is_mean == timed[0]->is_mean; })) {
    return &Timing::ns;
  }
  for (const Figure figure : {&Timing::mean_ns, &Timing::median_ns}) {
    if (std::ranges::all_of(timed, [&](const Timing* it) { return (it->*figure).has_value(); })) {
      return figure;
    }
  }
  return nullptr;
}

Side side_of(const std::vector<RunTimings>& runs, const std::string& name, Figure figure) {
  Side side;
  std::vector<double> launches;
  for (const RunTimings& run : runs) {
    const auto found = run.by_name.find(name);
    if (found == run.by_name.end()) {
      continue;
    }
    Timing timing = found->second;
    timing.ns = timing.*figure;
    side.is_present = true;
    side.any = timing.ns || !side.any.ns ? timing : side.any;
    if (timing.ns > 0) {
      side.logs.push_back(std::log(*timing.ns));
    }
    if (timing.launches) {
      launches.push_back(static_cast<double>(*timing.launches));
    }
  }
  const bool varies =
      !side.logs.empty() && std::ranges::min(side.logs) != std::ranges::max(side.logs);
  side.ns = varies ? std::exp(trimmed_mean(side.logs).value) : side.any.ns;
  side.launches = launches.empty() ? std::nullopt : std::optional(median_of(launches));
  return side;
}

/// How far one run's time is taken to be from the next run's, where there is no next to show it.
double assumed_variance(const Timing& timing) {
  const double drift = timing.is_on_cpu_device ? 0.15 : 0.01;
  const double noise = timing.noise.value_or(0.1);
  return (drift * drift) + (noise * noise);
}

/// Half the interval of the difference of logarithms, and the estimate in its middle.
std::pair<double, double> estimate(const Side& base, const Side& changed, bool is_paired,
                                   double risk) {
  constexpr double rounding = 0.004;  // of a trace's median, which no number of runs averages out
  constexpr double many = 1000;
  TrimmedMean first = trimmed_mean(base.logs);
  TrimmedMean second = trimmed_mean(changed.logs);
  if (is_paired) {
    std::vector<double> differences;
    std::ranges::transform(changed.logs, base.logs, std::back_inserter(differences), std::minus());
    const TrimmedMean difference = trimmed_mean(differences);
    return {
        std::hypot(t_bound(risk, difference.degrees_of_freedom) * std::sqrt(difference.variance),
                   rounding),
        difference.value};
  }
  // A lone run varies at least as much as the other side's runs do.
  for (const auto& [own, side, other] :
       {std::tuple(&first, &base, &changed), {&second, &changed, &base}}) {
    if (side->logs.size() == 1) {
      const double seen =
          trimmed_mean(other->logs).variance * static_cast<double>(other->logs.size());
      *own = {own->value, std::max(seen, assumed_variance(side->any)), many};
    }
  }
  const double variance = first.variance + second.variance;
  const double spread = (first.variance * first.variance / first.degrees_of_freedom) +
                        (second.variance * second.variance / second.degrees_of_freedom);
  return {std::hypot(
              t_bound(risk, spread > 0 ? variance * variance / spread : many) * std::sqrt(variance),
              rounding),
          second.value - first.value};
}

void judge(ComparedRow& row, const Side& base, const Side& changed, const ComparisonRules& rules) {
  const auto [margin, middle] = estimate(base, changed, rules.is_paired, rules.risk);
  const ConfidenceInterval interval{std::expm1(middle - margin),
                                    std::expm1(std::min(middle + margin, 100.0))};
  if (rules.is_paired) {
    row.new_ns =
        *row.base_ns * std::exp(middle);  // the machine's drift between rounds is taken out
  }
  const double change = (*row.new_ns / *row.base_ns) - 1;
  row.change = change;
  row.interval = interval;
  if (interval.low > 0 && change > rules.threshold) {
    row.verdict = Verdict::slower;
  } else if (interval.high < 0 && change < -rules.threshold) {
    row.verdict = Verdict::faster;
  } else if (interval.low >= -rules.threshold && interval.high <= rules.threshold) {
    row.verdict = Verdict::same;
  } else if (const std::size_t runs = std::min(base.logs.size(), changed.logs.size()); runs < 4) {
    row.note = "give 5 or more runs of each side, or use --run";
  } else {
    const double needed = std::max(
        {std::abs(change) > rules.threshold ? std::abs(middle) : rules.threshold - std::abs(change),
         0.005});
    row.note = fmt::format(
        "about {:.0f} runs of each side, or a quieter machine, would settle it",
        std::min(std::ceil(static_cast<double>(runs + 1) * std::pow(margin / needed, 2)), 9999.0));
  }
}

std::set<std::string> devices_of(const std::vector<RunTimings>& runs) {
  std::set<std::string> devices;
  for (const RunTimings& run : runs) {
    devices.insert(run.devices.begin(), run.devices.end());
  }
  return devices;
}

ComparedRow compare_one(const std::string& name, const std::vector<RunTimings>& base_runs,
                        const std::vector<RunTimings>& new_runs, ComparisonRules rules) {
  const Figure figure = common_figure(base_runs, new_runs, name);
  const Side base = side_of(base_runs, name, figure != nullptr ? figure : &Timing::ns);
  const Side changed = side_of(new_runs, name, figure != nullptr ? figure : &Timing::ns);
  ComparedRow row{.name = name,
                  .base_ns = base.ns,
                  .new_ns = changed.ns,
                  .base_launches = base.launches,
                  .new_launches = changed.launches};
  rules.is_paired = rules.is_paired && base.logs.size() == base_runs.size() &&
                    changed.logs.size() == base_runs.size() && base_runs.size() > 1;
  if (!base.is_present || !changed.is_present) {
    row.verdict = base.is_present ? Verdict::removed : Verdict::added;
  } else if (base.logs.empty() || changed.logs.empty()) {
    const Timing& lacking = base.logs.empty() ? base.any : changed.any;
    row.note = fmt::format("on the {} side {}", base.logs.empty() ? "base" : "new",
                           lacking.ns ? "its time is 0" : lacking.problem);
  } else if (figure == nullptr) {
    row.note = "one run has only a median and another only a mean, which cannot be compared";
  } else {
    judge(row, base, changed, rules);
  }
  return row;
}

std::optional<ComparedRow> compare_wall_time(const std::vector<RunTimings>& base,
                                             const std::vector<RunTimings>& changed,
                                             const ComparisonRules& rules) {
  const std::string name = "wall time";
  std::array<std::vector<RunTimings>, 2> sides;
  for (const auto& [runs, side] : {std::pair(&base, sides.data()), {&changed, &sides[1]}}) {
    for (const RunTimings& run : *runs) {
      if (!run.wall) {
        return std::nullopt;
      }
      side->push_back({.by_name = {{name, *run.wall}}});
    }
  }
  return compare_one(name, sides[0], sides[1], rules);
}

struct VerdictWord {
  Verdict verdict;
  std::string_view word;
};
/// The rows of a comparison are listed in this order.
constexpr auto verdict_words = std::to_array<VerdictWord>({{Verdict::slower, "slower"},
                                                           {Verdict::faster, "faster"},
                                                           {Verdict::inconclusive, "inconclusive"},
                                                           {Verdict::added, "added"},
                                                           {Verdict::removed, "removed"},
                                                           {Verdict::same, "same"}});

std::size_t place_of(Verdict verdict) {
  return std::ranges::find(verdict_words, verdict, &VerdictWord::verdict) - verdict_words.begin();
}

std::set<std::string> names_in(const std::vector<RunTimings>& runs) {
  std::set<std::string> names;
  for (const RunTimings& run : runs) {
    for (const auto& [name, timing] : run.by_name) {
      names.insert(name);
    }
  }
  return names;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  return verdict_words.at(place_of(verdict)).word;
}

std::size_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(rows, verdict, &ComparedRow::verdict);
}

Comparison compare(const std::vector<RunTimings>& base, const std::vector<RunTimings>& changed,
                   const ComparisonRules& rules) {
  Comparison result{rules.threshold, base.size(), changed.size()};
  for (const std::vector<RunTimings>* runs : {&base, &changed}) {
    for (const RunTimings& run : *runs) {
      result.warnings.insert(result.warnings.end(), run.warnings.begin(), run.warnings.end());
    }
  }
  const std::set<std::string> new_names = names_in(changed);
  std::set<std::string> names = names_in(base);
  const auto tested = std::ranges::count_if(
      names, [&](const std::string& name) { return new_names.contains(name); });
  names.insert(new_names.begin(), new_names.end());
  // Bonferroni's correction: the risk is shared out among all that are tested.
  ComparisonRules each = rules;
  each.risk /= static_cast<double>(std::max<std::ptrdiff_t>(tested, 1));
  double log_sum = 0;
  double changes = 0;
  for (const std::string& name : names) {
    const ComparedRow& row = result.rows.emplace_back(compare_one(name, base, changed, each));
    log_sum += std::log1p(row.change.value_or(0));
    changes += row.change ? 1 : 0;
  }
  result.wall_time = compare_wall_time(base, changed, rules);
  result.geometric_mean_change =
      changes > 0 ? std::optional(std::expm1(log_sum / changes)) : std::nullopt;
  std::ranges::stable_sort(result.rows, {}, [](const ComparedRow& row) {
    return std::pair(place_of(row.verdict), -std::abs(row.change.value_or(0)));
  });
  if (const auto before = devices_of(base), after = devices_of(changed);
      before != after && !before.empty() && !after.empty()) {
    result.warnings.push_back(fmt::format("The device or driver differs: {} against {}.",
                                          fmt::join(before, "; "), fmt::join(after, "; ")));
  }
  if (tested == 0) {
    result.warnings.emplace_back("The two sides have no name in common, so nothing was compared.");
  } else if (std::min(base.size(), changed.size()) == 1) {
    result.warnings.emplace_back(
        "A side has one run, so how much runs differ is assumed, not measured. Give several, or "
        "use --run.");
  }
  return result;
}

}  // namespace kernlap::compare
