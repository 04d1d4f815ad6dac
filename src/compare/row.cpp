#include "compare/row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/units.hpp"

namespace kernlap::compare {
namespace {

/// One name in one run.
struct Appearance {
  const RunTimings* run;
  const Subject* subject;
};

/// One name on one side.
struct Side {
  std::vector<Appearance> all;
  std::vector<Appearance> timed;

  Side(const Runs& runs, const std::string& name) {
    for (const RunTimings& run : runs) {
      if (const auto found = run.by_name.find(name); found != run.by_name.end()) {
        all.push_back({&run, &found->second});
        if (!found->second.timings.empty()) {
          timed.push_back(all.back());
        }
      }
    }
  }

  /// Its first run with this outcome, or null.
  [[nodiscard]] const Subject* with_outcome(Outcome outcome) const {
    const auto found = std::ranges::find_if(
        all, [&](const Appearance& it) { return it.subject->outcome == outcome; });
    return found != all.end() ? found->subject : nullptr;
  }

  [[nodiscard]] bool ran() const {
    return !timed.empty() || with_outcome(Outcome::untimed) != nullptr;
  }

  /// Of a side that has no time.
  [[nodiscard]] const std::string& cause() const { return all.front().subject->cause; }

  [[nodiscard]] std::optional<double> launches() const {
    std::vector<double> counts;
    for (const Appearance& it : all) {
      if (it.subject->launches) {
        counts.push_back(*it.subject->launches);
      }
    }
    return counts.empty() ? std::nullopt : std::optional(median_of(counts));
  }
};

struct MeasureKey {
  Metric metric;
  Statistic statistic;
};

const std::optional<Estimate>& estimate_of(const Timing& timing, Statistic statistic) {
  switch (statistic) {
    case Statistic::median:
      return timing.median;
    case Statistic::p95:
      return timing.p95;
    case Statistic::p99:
      return timing.p99;
    default:
      return timing.mean;
  }
}

/// Compares one name.
class RowMaker {
 public:
  RowMaker(const std::string& name, const RowContext& context)
      : name_(name), context_(context), base_(context.base, name), new_(context.changed, name) {
    timed_ = base_.timed;
    timed_.insert(timed_.end(), new_.timed.begin(), new_.timed.end());
  }

  [[nodiscard]] bool is_timed_on_both_sides() const {
    return !base_.timed.empty() && !new_.timed.empty();
  }

  /// The measures that every run with a time holds, the main one first.
  [[nodiscard]] std::vector<MeasureKey> shared_measures() const {
    std::vector<MeasureKey> keys;
    for (const Metric metric : shared_metrics()) {
      for (const Statistic statistic : shared_statistics(metric)) {
        keys.push_back({metric, statistic});
      }
    }
    return keys;
  }

  [[nodiscard]] std::optional<ComparedRow> make() const {
    if (!base_.ran() && !new_.ran()) {
      return std::nullopt;
    }
    ComparedRow row{
        .name = name_, .base_launches = base_.launches(), .new_launches = new_.launches()};
    const std::vector<MeasureKey> keys = shared_measures();
    if (is_timed_on_both_sides() && !keys.empty()) {
      judge_measures(keys, row);
    } else {
      explain_why_not_compared(keys, row);
    }
    const Subject* failure = new_.with_outcome(Outcome::failed);
    const bool failed_before = base_.with_outcome(Outcome::failed) != nullptr;
    if (failure != nullptr && base_.ran() && (!failed_before || !new_.ran())) {
      row.verdict = Verdict::failed;
      row.note = "on the new side " + failure->cause;
    }
    return row;
  }

 private:
  template <class Test>
  [[nodiscard]] bool holds_in_all_runs(Metric metric, Test test) const {
    return std::ranges::all_of(timed_, [&](const Appearance& it) {
      const auto timing = it.subject->timings.find(metric);
      return timing != it.subject->timings.end() && test(timing->second);
    });
  }

  [[nodiscard]] std::vector<Metric> shared_metrics() const {
    if (timed_.empty()) {
      return {};
    }
    std::vector<Metric> metrics = context_.rules.metrics;
    if (metrics.empty()) {
      for (const auto& [metric, timing] : timed_.front().subject->timings) {
        metrics.push_back(metric);
      }
    }
    std::erase_if(metrics, [&](Metric metric) {
      return !holds_in_all_runs(metric, [](const Timing& /*timing*/) { return true; });
    });
    if (!context_.rules.metrics.empty() && metrics.size() > 1) {
      metrics.resize(1);
    }
    return metrics;
  }

  [[nodiscard]] std::vector<Statistic> shared_statistics(Metric metric) const {
    const auto is_shared = [&](Statistic statistic) {
      return holds_in_all_runs(
          metric, [&](const Timing& timing) { return estimate_of(timing, statistic).has_value(); });
    };
    const bool has_median = is_shared(Statistic::median);
    const bool has_mean = is_shared(Statistic::mean);
    const bool median_leads =
        has_median && (!has_mean || holds_in_all_runs(metric, [](const Timing& timing) {
          return !timing.leads_with_mean;
        }));
    if (!has_median && !has_mean) {
      return {};
    }
    std::vector<Statistic> statistics{median_leads ? Statistic::median : Statistic::mean};
    const bool mean_counts =
        holds_in_all_runs(metric, [](const Timing& timing) { return !timing.mean_is_spare; });
    if (has_mean && has_totals()) {
      statistics.push_back(Statistic::total);
    } else if (has_median && has_mean && mean_counts) {
      statistics.push_back(median_leads ? Statistic::mean : Statistic::median);
    }
    for (const Statistic tail : {Statistic::p95, Statistic::p99}) {
      if (is_shared(tail)) {
        statistics.push_back(tail);
      }
    }
    return statistics;
  }

  /// How often a window catches a kernel that is not in every step is a matter of luck.
  [[nodiscard]] bool has_totals() const {
    return context_.basis != Basis::call && std::ranges::all_of(timed_, [&](const Appearance& it) {
             const TraceFacts& trace = *it.run->trace;
             const bool is_whole = context_.basis == Basis::run && trace.has_all_launches;
             return is_whole || *it.subject->launches >= trace.steps;
           });
  }

  /// The launches that a run's total is made of.
  [[nodiscard]] double launches_in_total(const Appearance& it) const {
    return *it.subject->launches / (context_.basis == Basis::step ? it.run->trace->steps : 1);
  }

  [[nodiscard]] std::vector<Estimate> estimates_of(const Side& side, MeasureKey key) const {
    std::vector<Estimate> estimates;
    for (const Appearance& it : side.timed) {
      Estimate& estimate =
          estimates.emplace_back(*estimate_of(it.subject->timings.at(key.metric), key.statistic));
      estimate.ns *= key.statistic == Statistic::total ? launches_in_total(it) : 1;
    }
    return estimates;
  }

  /// The edge of a window may cut a step, or catch one launch more. So may the launches of a
  /// program's start-up count for a share of a step.
  [[nodiscard]] double edge_slack() const {
    double slack = 0;
    std::vector<double> counts;
    for (const Appearance& it : timed_) {
      const TraceFacts& trace = *it.run->trace;
      const double launches = *it.subject->launches;
      counts.push_back(launches_in_total(it));
      if (context_.basis == Basis::run && trace.has_all_launches) {
        continue;
      }
      if (trace.steps == 0) {
        slack = std::max(slack, 1 / launches);
      } else if (std::fmod(launches, trace.steps) != 0) {
        slack = std::max(slack, static_cast<double>(trace.ranks) / trace.steps);
      }
    }
    const auto [fewest, most] = std::ranges::minmax(counts);
    return std::min(slack, (most / fewest) - 1);
  }

  /// Where two lone runs launched a kernel equally often, each slice is held against its twin. What
  /// both runs repeat, such as a mix of sizes, is then no noise.
  void pair_slices(MeasureKey key, Evidence& evidence) const {
    const Metric metric = key.metric;
    const std::vector<Slice>& before = base_.timed.front().subject->timings.at(metric).slices;
    const std::vector<Slice>& after = new_.timed.front().subject->timings.at(metric).slices;
    Estimate& base = evidence.base.front();
    Estimate& changed = evidence.changed.front();
    if (!base.error || !changed.error || before.size() < 2 ||
        !std::ranges::equal(before, after, {}, &Slice::count, &Slice::count)) {
      return;
    }
    const double before_ns = mean_of_slices(before).ns * base.samples;
    const double after_ns = mean_of_slices(after).ns * changed.samples;
    if (before_ns <= 0 || after_ns <= 0) {
      return;
    }
    double squares = 0;
    for (std::size_t index = 0; index < before.size(); ++index) {
      squares +=
          std::pow((after[index].total_ns / after_ns) - (before[index].total_ns / before_ns), 2);
    }
    const auto slices = static_cast<double>(before.size());
    // Each side carries half of the one variance, and half of its degrees of freedom.
    const double error = std::sqrt(squares * slices / (slices - 1) / 2);
    // A median may jump between two speeds while the slices hardly change. So they can confirm one
    // that has stayed, but not one that has moved.
    const bool has_stayed = std::abs(changed.ns - base.ns) <= context_.rules.threshold * base.ns;
    if (key.statistic == Statistic::median && (!has_stayed || error > *base.error)) {
      return;
    }
    base.error = changed.error = error;
    base.degrees_of_freedom = changed.degrees_of_freedom = (slices - 1) / 2;
  }

  [[nodiscard]] Evidence evidence_for(MeasureKey key) const {
    Evidence evidence{.base = estimates_of(base_, key),
                      .changed = estimates_of(new_, key),
                      .is_paired = context_.rules.is_paired &&
                                   timed_.size() == context_.base.size() + context_.changed.size()};
    double resolution_ns = 0;
    double shortest_ns = std::numeric_limits<double>::infinity();
    for (const Appearance& it : timed_) {
      const Timing& timing = it.subject->timings.at(key.metric);
      evidence.drift = std::max(evidence.drift, timing.drift);
      resolution_ns = std::max(resolution_ns, timing.resolution_ns);
      if (const double ns = estimate_of(timing, key.statistic)->ns; ns > 0) {
        shortest_ns = std::min(shortest_ns, ns);
      }
    }
    evidence.clock_slack = resolution_ns / shortest_ns;
    if (key.statistic == Statistic::total) {
      evidence.edge_slack = edge_slack();
    }
    if (key.statistic == Statistic::p95 || key.statistic == Statistic::p99) {
      evidence.drift = host_drift;  // a tail is where the machine's other work shows first
    } else if (timed_.size() == 2) {
      pair_slices(key, evidence);
    }
    return evidence;
  }

  /// The lower its rank, the more a measure speaks for its row. One that is 0 on a side ranks last,
  /// as does a CPU time that was not filled in.
  static int rank_of(const Measure& measure) {
    if (measure.is_tail() || !measure.change) {
      return 5;
    }
    if (measure.verdict == Verdict::inconclusive) {
      return measure.may_be_slower ? 1 : 3;
    }
    if (measure.verdict == Verdict::slower) {
      return 0;
    }
    return measure.verdict == Verdict::faster ? 2 : 4;
  }

  void judge_measures(const std::vector<MeasureKey>& keys, ComparedRow& row) const {
    row.measures.clear();
    for (const MeasureKey key : keys) {
      Measure& measure = row.measures.emplace_back(judge(evidence_for(key), context_.standard));
      measure.metric = key.metric;
      measure.statistic = key.statistic;
    }
    row.deciding = std::ranges::min_element(row.measures, {}, rank_of) - row.measures.begin();
    const Measure& decider = row.decider();
    row.verdict = decider.verdict;
    row.note = decider.note;
    if (row.deciding != 0 && decider.verdict != Verdict::same) {
      row.note = fmt::format("its {} went from {} to {}{}{}", decider.label_beside(row.main()),
                             base::format_time(decider.base_ns), base::format_time(decider.new_ns),
                             decider.note.empty() ? "" : "; ", decider.note);
    }
  }

  static std::string list_metrics(const Side& side) {
    std::vector<std::string_view> metrics;
    for (const auto& [metric, timing] : side.timed.front().subject->timings) {
      metrics.push_back(describe(metric));
    }
    return fmt::format("{}", fmt::join(metrics, " and "));
  }

  [[nodiscard]] std::string why_measures_differ() const {
    if (!shared_metrics().empty()) {
      return "one run has only a median and another only a mean, which cannot be compared";
    }
    return fmt::format("{}: the base has {}, and the new side {}",
                       context_.rules.metrics.empty() ? "the runs share no sort of time"
                                                      : "not every run has the time of --metric",
                       list_metrics(base_), list_metrics(new_));
  }

  void explain_why_not_compared(const std::vector<MeasureKey>& keys, ComparedRow& row) const {
    if (is_timed_on_both_sides()) {
      row.note = why_measures_differ();
      return;
    }
    if (!keys.empty()) {
      row.measures.front() = {.metric = keys.front().metric,
                              .statistic = keys.front().statistic,
                              .base_ns = typical_ns(estimates_of(base_, keys.front())),
                              .new_ns = typical_ns(estimates_of(new_, keys.front()))};
    }
    if (base_.ran() != new_.ran()) {
      row.verdict = base_.ran() ? Verdict::removed : Verdict::added;
    }
    const bool base_lacks = !base_.ran() || (new_.ran() && base_.timed.empty());
    if (const Side& lacking = base_lacks ? base_ : new_; !lacking.all.empty()) {
      row.note = fmt::format("on the {} side {}", base_lacks ? "base" : "new", lacking.cause());
    }
  }

  const std::string& name_;
  const RowContext& context_;
  Side base_;
  Side new_;
  std::vector<Appearance> timed_;  ///< of both sides
};

}  // namespace

std::size_t count_tests(const std::string& name, const RowContext& context) {
  const RowMaker maker(name, context);
  if (!maker.is_timed_on_both_sides()) {
    return 0;
  }
  return std::ranges::count_if(maker.shared_measures(), [](MeasureKey key) {
    return !Measure{.statistic = key.statistic}.is_tail();
  });
}

std::optional<ComparedRow> compare_row(const std::string& name, const RowContext& context) {
  return RowMaker(name, context).make();
}

}  // namespace kernlap::compare
