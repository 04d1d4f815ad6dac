// The sentences about a comparison that the table, the JSON and the page share.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/comparison_formats.hpp"

namespace kernlap::report {
namespace {

std::string list_verdicts(const compare::Comparison& comparison) {
  using enum compare::Verdict;
  std::vector<std::string> counts;
  for (const compare::Verdict verdict :
       {slower, failed, faster, same, inconclusive, added, removed}) {
    if (const std::size_t count = comparison.count(verdict); count != 0) {
      counts.push_back(fmt::format("{} {}", count, to_string(verdict)));
    }
  }
  return counts.empty() ? "all were skipped" : fmt::format("{}", fmt::join(counts, ", "));
}

/// The part that accounts for a gain in the wall time, or null.
const compare::ComparedRow* gain_of(const compare::Comparison& comparison) {
  const compare::ComparedRow* part =
      comparison.main_change ? comparison.part(*comparison.main_change) : nullptr;
  return part != nullptr && part->verdict == compare::Verdict::faster ? part : nullptr;
}

/// A total of the whole run that has grown, be that settled or not. Idle time is left out, because
/// it also grows when a kernel gets faster.
const compare::ComparedRow* grown_part_of(const compare::Comparison& comparison) {
  if (const compare::ComparedRow* slower = compare::slower_part_of(comparison)) {
    return slower;
  }
  for (const auto& [part, row] : comparison.overall) {
    // A lone run's wall time is often a little off, which is not worth a headline.
    const bool has_grown_much = row.main().may_be_slower &&
                                row.main().change > compare::host_drift &&
                                gain_of(comparison) == nullptr;
    if (part != compare::Part::idle &&
        (row.verdict == compare::Verdict::slower || has_grown_much)) {
      return &row;
    }
  }
  return nullptr;
}

/// Any other program on the host can add idle time to a lone run.
bool may_be_noise(const compare::Comparison& comparison, const compare::ComparedRow& grown_part) {
  const bool has_lone_run =
      std::min(comparison.base_sources.size(), comparison.new_sources.size()) == 1;
  return grown_part.verdict != compare::Verdict::slower ||
         (has_lone_run && comparison.main_change == compare::Part::idle);
}

std::string outcome_of(const compare::Comparison& comparison) {
  const auto has_row = [&](auto test) { return std::ranges::any_of(comparison.rows, test); };
  if (comparison.has_regression()) {
    return "Regression";
  }
  if (!comparison.compared_anything()) {
    return "Nothing was compared";
  }
  const bool has_slower_tail = has_row(&compare::ComparedRow::has_slower_tail);
  if (const compare::ComparedRow* part = grown_part_of(comparison)) {
    if (has_slower_tail && may_be_noise(comparison, *part)) {
      return fmt::format("A slower tail, and possibly more {} ({})", part->name,
                         format_change(part->main().change));
    }
    return fmt::format("{} {} ({})",
                       part->verdict == compare::Verdict::slower ? "More" : "Possibly more",
                       part->name, format_change(part->main().change));
  }
  if (has_row([](const compare::ComparedRow& row) { return row.decider().may_be_slower; })) {
    return "Possible regression";
  }
  if (has_slower_tail) {
    return "A slower tail";
  }
  const bool is_settled = comparison.count(compare::Verdict::inconclusive) == 0;
  std::string addition = is_settled ? "" : ", but not all is settled";
  if (const compare::ComparedRow* gain = gain_of(comparison)) {
    addition = fmt::format(", and less {} ({})", gain->name, format_change(gain->main().change));
    const compare::ComparedRow* wall = comparison.part(compare::Part::wall);
    if (wall != nullptr && wall != gain && wall->verdict == compare::Verdict::faster) {
      addition += fmt::format(" and wall time ({})", format_change(wall->main().change));
    }
  }
  if (comparison.is_of_traces && comparison.basis != compare::Basis::run) {
    return fmt::format("No regression per {}{}", to_string(comparison.basis), addition);
  }
  return (is_settled ? "No regression found" : "No regression shown") + addition;
}

/// "GPU time (median, total)", for each metric that some row compares.
std::string list_measures(const compare::Comparison& comparison) {
  std::map<compare::Metric, std::set<compare::Statistic>> compared;
  for (const compare::ComparedRow& row : comparison.rows) {
    for (const compare::Measure& measure : row.measures) {
      if (measure.base_ns && measure.new_ns) {
        compared[measure.metric].insert(measure.statistic);
      }
    }
  }
  std::vector<std::string> metrics;
  for (const auto& [metric, statistics] : compared) {
    std::vector<std::string_view> words;
    std::ranges::transform(statistics, std::back_inserter(words),
                           [](compare::Statistic statistic) { return to_string(statistic); });
    metrics.push_back(fmt::format("{} ({})", describe(metric), fmt::join(words, ", ")));
  }
  return fmt::format("{}", fmt::join(metrics, ", "));
}

}  // namespace

std::string list_sources(const std::vector<std::string>& sources) {
  constexpr std::size_t most_named = 3;
  constexpr std::size_t most_columns = 200;
  std::vector<std::string> named;
  const std::set<std::string> distinct(sources.begin(), sources.end());
  for (const std::string& source : distinct) {
    if (named.size() < most_named) {
      named.push_back(base::fit_to_width(base::printable(source), most_columns));
    }
  }
  const std::size_t others = distinct.size() - named.size();
  return fmt::format("{}{} ({})", fmt::join(named, ", "),
                     others != 0 ? fmt::format(" and {} more", others) : "",
                     base::counted(sources.size(), "run", "runs"));
}

std::string format_change(std::optional<double> change) {
  if (!change) {
    return std::string(base::no_figure);
  }
  if (std::abs(*change) < 0.0005) {
    return "0.0%";  // too small to have a sign
  }
  return *change >= 100 ? ">100x" : fmt::format("{:+.{}f}%", 100 * *change, *change >= 1 ? 0 : 1);
}

std::string comparison_headline(const compare::Comparison& comparison) {
  return outcome_of(comparison) + ": " + list_verdicts(comparison);
}

std::vector<std::string> comparison_remarks(const compare::Comparison& comparison) {
  std::vector<std::string> remarks{fmt::format("Base: {}. New: {}.",
                                               list_sources(comparison.base_sources),
                                               list_sources(comparison.new_sources))};
  if (comparison.main_change) {
    const compare::ComparedRow& part = *comparison.part(*comparison.main_change);
    remarks.push_back(fmt::format(
        "The change in {} is mostly {}, which went from {} to {}.",
        comparison.basis == compare::Basis::step ? "a step's time" : "wall time", part.name,
        base::format_time(part.main().base_ns), base::format_time(part.main().new_ns)));
  }
  if (comparison.is_by_operator) {
    remarks.emplace_back(
        "The rows are operators, each with the device time of what it launched. --by kernel "
        "compares the kernels themselves.");
  }
  if (comparison.basis == compare::Basis::step) {
    remarks.emplace_back("The sides hold different numbers of steps, so totals are for each step.");
  } else if (comparison.basis == compare::Basis::call && comparison.is_of_traces) {
    remarks.emplace_back(
        "The sides hold different amounts of work and mark no steps, so times are for each call, "
        "and totals are not compared.");
  }
  if (!comparison.skipped.empty()) {
    remarks.push_back(fmt::format("{} ran on neither side.",
                                  base::counted(comparison.skipped.size(), "name", "names")));
  }
  if (comparison.compared_anything()) {
    remarks.push_back(
        fmt::format("Compared: {}. A change matters from {:g}%. Geometric mean of the rows: {}.",
                    list_measures(comparison), 100 * comparison.threshold,
                    format_change(comparison.geometric_mean_change)));
  }
  return remarks;
}

}  // namespace kernlap::report
