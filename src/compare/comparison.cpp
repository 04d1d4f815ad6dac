#include "compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compare/alignment.hpp"
#include "compare/overall.hpp"
#include "compare/row.hpp"

namespace kernlap::compare {
namespace {

std::set<std::string> names_in(const AllRuns& runs) {
  std::set<std::string> names;
  for (const RunTimings* run : runs) {
    for (const auto& [name, subject] : run->by_name) {
      names.insert(name);
    }
  }
  return names;
}

void add_rows(const std::set<std::string>& names, RowContext context, Comparison& comparison) {
  std::size_t tests = 0;
  for (const std::string& name : names) {
    tests += count_tests(name, context);
  }
  // Bonferroni's correction: the risk of a false alarm is shared out among all that are tested.
  // Only half of it is spent, because real noise is never quite normal or independent.
  context.standard.strict_risk /= 2 * static_cast<double>(std::max<std::size_t>(tests, 1));
  for (const std::string& name : names) {
    if (std::optional<ComparedRow> row = compare_row(name, context)) {
      comparison.rows.push_back(std::move(*row));
    } else {
      comparison.skipped.push_back(name);
    }
  }
}

/// A program that ends early has smaller totals, which must not pass for a gain.
void add_failed_program(const Runs& base, const Runs& changed, Comparison& comparison) {
  const auto has_failed = [](const RunTimings& run) {
    return run.trace->exit_status.value_or(0) != 0;
  };
  const auto failure = std::ranges::find_if(changed, has_failed);
  const bool succeeded_before =
      std::ranges::all_of(base, [](const RunTimings& run) { return run.trace->exit_status == 0; });
  if (failure != changed.end() && succeeded_before) {
    comparison.rows.push_back({.name = "(the program)",
                               .verdict = Verdict::failed,
                               .note = fmt::format("on the new side it ended with status {}",
                                                   *failure->trace->exit_status)});
  }
}

std::optional<double> geometric_mean_change_of(const std::vector<ComparedRow>& rows) {
  double log_sum = 0;
  double changes = 0;
  for (const ComparedRow& row : rows) {
    log_sum += std::log1p(row.main().change.value_or(0));
    changes += row.main().change ? 1 : 0;
  }
  return changes > 0 ? std::optional(std::expm1(log_sum / changes)) : std::nullopt;
}

void warn_of_other_devices(const Runs& base, const Runs& changed, Comparison& comparison) {
  const auto devices_of = [](const Runs& runs) {
    std::set<std::string> devices;
    for (const RunTimings& run : runs) {
      devices.insert(run.devices.begin(), run.devices.end());
    }
    return devices;
  };
  const std::set<std::string> before = devices_of(base);
  const std::set<std::string> after = devices_of(changed);
  if (before != after && !before.empty() && !after.empty()) {
    comparison.warnings.push_back(fmt::format("The device or driver differs: {} against {}.",
                                              fmt::join(before, "; "), fmt::join(after, "; ")));
  }
}

void warn_of_unshared_metrics(const Runs& base, const Runs& changed, Comparison& comparison) {
  std::map<Metric, std::set<std::string_view>> holders;
  for (const auto& [runs, side] : {std::pair(&base, "base"), {&changed, "new"}}) {
    for (const RunTimings& run : *runs) {
      for (const auto& [name, subject] : run.by_name) {
        for (const auto& [metric, timing] : subject.timings) {
          holders[metric].insert(side);
        }
      }
    }
  }
  for (const auto& [metric, sides] : holders) {
    if (sides.size() == 1) {
      comparison.warnings.push_back(fmt::format("Only the {} side has {}, so that is not compared.",
                                                *sides.begin(), describe(metric)));
    }
  }
}

const char* why_nothing_was_compared(const Runs& base, const Runs& changed,
                                     const ComparisonRules& rules, const Comparison& comparison) {
  if (comparison.count(Verdict::inconclusive) != 0) {
    return rules.metrics.empty()
               ? "No name has the same sort of time on both sides, so nothing was compared."
               : "No name has the time of --metric on both sides, so nothing was compared.";
  }
  for (const RunTimings& before : base) {
    for (const RunTimings& after : changed) {
      for (const auto& [name, subject] : before.by_name) {
        if (after.by_name.contains(name)) {
          return "No name has a time on both sides, so nothing was compared.";
        }
      }
    }
  }
  return "The two sides have no name in common, so nothing was compared.";
}

void add_warnings(const Runs& base, const Runs& changed, const ComparisonRules& rules,
                  Comparison& comparison) {
  std::set<std::string_view> said;
  for (const Runs* runs : {&base, &changed}) {
    for (const RunTimings& run : *runs) {
      std::ranges::copy_if(run.warnings, std::back_inserter(comparison.warnings),
                           [&](const std::string& text) { return said.insert(text).second; });
    }
  }
  warn_of_other_devices(base, changed, comparison);
  if (!comparison.compared_anything()) {
    comparison.warnings.emplace_back(why_nothing_was_compared(base, changed, rules, comparison));
    return;
  }
  if (rules.metrics.empty()) {
    warn_of_unshared_metrics(base, changed, comparison);
  }
  if (std::min(base.size(), changed.size()) == 1) {
    comparison.warnings.emplace_back(
        "A side has one run, so the noise between runs is unknown, and the verdicts rest on the "
        "noise within it. Give several runs, or use --run.");
  }
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr auto words = std::to_array<std::string_view>(
      {"slower", "failed", "faster", "inconclusive", "added", "removed", "same"});
  return words.at(static_cast<std::size_t>(verdict));
}

std::string_view to_string(Statistic statistic) {
  constexpr auto words = std::to_array<std::string_view>({"median", "mean", "total", "p95", "p99"});
  return words.at(static_cast<std::size_t>(statistic));
}

std::string_view to_string(Basis basis) {
  constexpr auto words = std::to_array<std::string_view>({"run", "step", "call"});
  return words.at(static_cast<std::size_t>(basis));
}

std::string Measure::label_beside(const Measure& main) const {
  if (metric == main.metric) {
    return std::string(to_string(statistic));
  }
  if (statistic == main.statistic) {
    return std::string(describe(metric));
  }
  return fmt::format("{} {}", to_string(statistic), describe(metric));
}

bool ComparedRow::has_slower_tail() const {
  return std::ranges::any_of(measures, [](const Measure& measure) {
    return measure.is_tail() && measure.verdict == Verdict::slower;
  });
}

std::size_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(rows, verdict, &ComparedRow::verdict);
}

bool Comparison::compared_anything() const {
  return std::ranges::any_of(rows, &ComparedRow::was_compared);
}

bool Comparison::has_regression() const {
  return count(Verdict::slower) + count(Verdict::failed) != 0;
}

const ComparedRow* Comparison::part(Part which) const {
  const auto found = std::ranges::find(overall, which, &OverallRow::part);
  return found != overall.end() ? &found->row : nullptr;
}

Comparison compare(Runs base, Runs changed, const ComparisonRules& rules) {
  Comparison result{.threshold = rules.threshold};
  AllRuns runs;
  for (const auto& [side, sources] :
       {std::pair(&base, &result.base_sources), {&changed, &result.new_sources}}) {
    for (RunTimings& run : *side) {
      runs.push_back(&run);
      sources->push_back(run.source);
    }
  }
  result.is_of_traces =
      std::ranges::all_of(runs, [](const RunTimings* run) { return run->trace.has_value(); });
  result.is_by_operator = rules.rows == RowKind::framework_operator ||
                          (rules.rows == RowKind::automatic && calls_for_operators(base, changed));
  if (result.is_by_operator) {
    group_by_operator(base, changed);
  } else {
    align_devices(runs);
    separate_variants(runs, result.warnings);
  }
  result.basis = basis_of(runs);

  add_rows(names_in(runs),
           {base, changed, rules, result.basis, {rules.threshold, rules.risk, rules.risk}}, result);
  if (result.is_of_traces) {
    add_failed_program(base, changed, result);
    compare_overall(base, changed, rules, result);
  }
  result.geometric_mean_change = geometric_mean_change_of(result.rows);
  std::ranges::stable_sort(result.rows, {}, [](const ComparedRow& row) {
    const Measure& decider = row.decider();
    return std::tuple(row.verdict, !decider.may_be_slower, !row.has_slower_tail(),
                      -std::abs(decider.change.value_or(0)));
  });
  add_warnings(base, changed, rules, result);
  return result;
}

}  // namespace kernlap::compare
