// All the arithmetic here is on logarithms, so a difference is a ratio and an error is a share.
#include "compare/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kernlap::compare {
namespace {

constexpr double assumed_noise = 0.1;  // of one sample, where a file tells no spread
constexpr double rounding = 0.004;     // of a median from a histogram

/// A sum of variances, with the degrees of freedom that Satterthwaite's formula gives it.
class Uncertainty {
 public:
  void add(double variance, double degrees_of_freedom) {
    variance_ += variance;
    weight_ += variance * variance / std::max(degrees_of_freedom, 0.5);
  }

  [[nodiscard]] double variance() const { return variance_; }

  /// Half the interval that misses the truth with this probability.
  [[nodiscard]] double margin(double risk) const {
    const double degrees = weight_ > 0 ? variance_ * variance_ / weight_ : many_degrees;
    return std::hypot(t_bound(risk, degrees) * std::sqrt(variance_), rounding);
  }

 private:
  double variance_ = 0;
  double weight_ = 0;
};

/// The difference between the sides, and how well it is known.
struct Difference {
  double middle = 0;
  double margin = 0;         ///< at the risk of one figure
  double strict_margin = 0;  ///< what it must exceed to be called a change
  double run_variance = 0;   ///< of the difference between one run of each side
};

double centre_of(const Estimate& run) {
  return std::log(run.centre_ns > 0 ? *run.centre_ns : run.ns);
}

std::vector<double> logs_of(const std::vector<Estimate>& runs) {
  std::vector<double> logs;
  std::ranges::transform(runs, std::back_inserter(logs), centre_of);
  return logs;
}

double assumed_variance(const Estimate& run) {
  return assumed_noise * assumed_noise / run.samples;
}

double variance_within(const Estimate& run) {
  return run.error ? *run.error * *run.error : assumed_variance(run);
}

/// A side has too few runs to show how they differ, so the noise within each run is taken too. What
/// the runs vary by beyond it is added, with their own few degrees of freedom. A lone run varies at
/// least as much as the other side's runs do.
Uncertainty uncertainty_of_few_runs(const Evidence& evidence) {
  Uncertainty sum;
  for (const auto& [side, other] :
       {std::pair(&evidence.base, &evidence.changed), {&evidence.changed, &evidence.base}}) {
    const auto runs = static_cast<double>(side->size());
    double within = 0;
    double degrees = 0;
    for (const Estimate& run : *side) {
      within += variance_within(run) / runs;
      degrees += run.degrees_of_freedom;
    }
    sum.add(within / runs, degrees);
    const std::vector<Estimate>& witnesses = side->size() > 1 ? *side : *other;
    const TrimmedMean seen = trimmed_mean(logs_of(witnesses));
    const double between = seen.variance * static_cast<double>(witnesses.size());
    // Two runs that differ only by the noise within them seem to vary up to six times as much.
    const bool is_chance = between <= 6 * within;
    sum.add(std::max(0.0, between - within) / runs, is_chance ? degrees : seen.degrees_of_freedom);
  }
  return sum;
}

Difference difference_of_lone_runs(const Evidence& evidence, const Standard& standard) {
  const Estimate& base = evidence.base.front();
  const Estimate& changed = evidence.changed.front();
  const Uncertainty measured = uncertainty_of_few_runs(evidence);
  // Two or three samples give Student's t very wide bounds. They must not count for less than
  // samples whose spread is unknown.
  Uncertainty assumed;
  for (const Estimate* run : {&base, &changed}) {
    assumed.add(std::max(variance_within(*run), assumed_variance(*run)), many_degrees);
  }
  const auto margin = [&](double risk) {
    return std::min(measured.margin(risk), assumed.margin(risk));
  };

  // The assumed noise is cautious on purpose, and would ask for far too many runs.
  const double known_variance = base.error && changed.error ? measured.variance() : 0;
  return {.middle = centre_of(changed) - centre_of(base),
          .margin = margin(standard.risk),
          .strict_margin = std::hypot(margin(standard.strict_risk), evidence.drift),
          .run_variance = known_variance + std::pow(evidence.drift / 2, 2)};
}

Difference difference_of_pairs(const Evidence& evidence, const Standard& standard) {
  std::vector<double> differences;
  std::ranges::transform(logs_of(evidence.changed), logs_of(evidence.base),
                         std::back_inserter(differences), std::minus());
  const TrimmedMean mean = trimmed_mean(differences);
  Uncertainty sum;
  sum.add(mean.variance, mean.degrees_of_freedom);
  return {mean.value, sum.margin(standard.risk), sum.margin(standard.strict_risk),
          mean.variance * static_cast<double>(differences.size())};
}

Difference difference_of_runs(const Evidence& evidence, const Standard& standard) {
  const TrimmedMean base = trimmed_mean(logs_of(evidence.base));
  const TrimmedMean changed = trimmed_mean(logs_of(evidence.changed));
  const std::size_t fewest = std::min(evidence.base.size(), evidence.changed.size());
  Uncertainty between;
  between.add(base.variance, base.degrees_of_freedom);
  between.add(changed.variance, changed.degrees_of_freedom);
  Difference difference{changed.value - base.value, between.margin(standard.risk),
                        between.margin(standard.strict_risk),
                        between.variance() * static_cast<double>(fewest)};
  if (fewest >= 4) {
    return difference;
  }
  const Uncertainty few = uncertainty_of_few_runs(evidence);
  const double margin = few.margin(standard.risk);
  const double strict_margin = std::hypot(few.margin(standard.strict_risk), evidence.drift);
  if (fewest == 1) {
    return {difference.middle, margin, strict_margin, few.variance()};
  }
  difference.margin = std::min(difference.margin, margin);
  difference.strict_margin = std::min(difference.strict_margin, strict_margin);
  return difference;
}

Difference difference_of(const Evidence& evidence, const Standard& standard) {
  if (evidence.base.size() == 1 && evidence.changed.size() == 1) {
    return difference_of_lone_runs(evidence, standard);
  }
  return evidence.is_paired ? difference_of_pairs(evidence, standard)
                            : difference_of_runs(evidence, standard);
}

/// The fewest runs of each side, more than `runs`, whose margin would be no wider than `room`.
std::size_t runs_for_margin(std::size_t runs, double run_variance, double risk, double room) {
  constexpr std::size_t most = 9999;
  std::size_t needed = std::max<std::size_t>(runs + 1, 3);
  const auto margin_with = [&](double count) {
    return t_bound(risk, 2 * (count - 1)) * std::sqrt(run_variance / count);
  };
  while (needed < most && margin_with(static_cast<double>(needed)) > room) {
    needed += 1 + (needed / 8);
  }
  return std::max(std::min(needed, most), runs + 1);
}

void say_what_would_settle(Measure& measure, const Evidence& evidence, const Difference& difference,
                           const Standard& standard) {
  const double slack = std::log1p(evidence.clock_slack) + std::log1p(evidence.edge_slack);
  const double size = std::abs(std::log1p(*measure.change));
  const bool is_beyond = std::abs(*measure.change) > standard.threshold;
  const double room = (is_beyond ? size : std::log1p(standard.threshold) - size) - slack;
  if (room <= rounding && slack > rounding) {
    measure.note = evidence.clock_slack >= evidence.edge_slack
                       ? "the steps of the clock are too coarse for so short a time"
                       : "the edge of a window may explain the other count; longer windows would "
                         "settle it";
    return;
  }
  const std::size_t runs = std::min(evidence.base.size(), evidence.changed.size());
  const double risk = is_beyond ? standard.strict_risk : standard.risk;
  measure.more_runs =
      runs_for_margin(runs, difference.run_variance, risk, std::max(room, rounding)) - runs;
  measure.note =
      *measure.more_runs == 1
          ? "about 1 more run of each side would settle it"
          : fmt::format("about {} more runs of each side would settle it", *measure.more_runs);
}

/// Leaves out the runs in which the figure is 0, which has no logarithm.
void drop_zeros(Evidence& evidence) {
  const auto is_zero = [](const Estimate& run) { return run.ns <= 0 || !std::isfinite(run.ns); };
  const std::size_t dropped =
      std::erase_if(evidence.base, is_zero) + std::erase_if(evidence.changed, is_zero);
  evidence.is_paired =
      evidence.is_paired && dropped == 0 && evidence.base.size() == evidence.changed.size();
}

}  // namespace

std::optional<double> typical_ns(const std::vector<Estimate>& runs) {
  if (runs.empty()) {
    return std::nullopt;
  }
  std::vector<Estimate> positive = runs;
  std::erase_if(positive, [](const Estimate& run) { return run.ns <= 0; });
  if (positive.empty()) {
    return 0;
  }
  for (Estimate& run : positive) {
    run.centre_ns.reset();
  }
  // Equal figures are given as they are, without the rounding of a logarithm.
  const auto [least, most] = std::ranges::minmax(positive, {}, &Estimate::ns);
  return least.ns == most.ns ? least.ns : std::exp(trimmed_mean(logs_of(positive)).value);
}

Measure judge(Evidence evidence, const Standard& standard) {
  Measure measure{.base_ns = typical_ns(evidence.base), .new_ns = typical_ns(evidence.changed)};
  drop_zeros(evidence);
  if (evidence.base.empty() || evidence.changed.empty()) {
    measure.note =
        fmt::format("on the {} side its time is 0", evidence.base.empty() ? "base" : "new");
    measure.may_be_slower = evidence.base.empty() && !evidence.changed.empty();
    return measure;
  }
  const Difference difference = difference_of(evidence, standard);
  if (evidence.is_paired) {
    // The machine's drift between rounds is taken out.
    measure.new_ns = *measure.base_ns * std::exp(difference.middle);
  }
  const double change = std::clamp((*measure.new_ns / *measure.base_ns) - 1, -1 + 1e-15, 1e40);
  const double slack = std::log1p(evidence.clock_slack) + std::log1p(evidence.edge_slack);
  const double reach = difference.margin + slack;
  const ConfidenceInterval interval{
      std::min(std::expm1(std::min(difference.middle - reach, 100.0)), change),
      std::max(std::expm1(std::min(difference.middle + reach, 100.0)), change)};
  measure.change = change;
  measure.interval = interval;
  if (change > standard.threshold && difference.middle > difference.strict_margin + slack) {
    measure.verdict = Verdict::slower;
  } else if (change < -standard.threshold &&
             -difference.middle > difference.strict_margin + slack) {
    measure.verdict = Verdict::faster;
  } else if (interval.low >= -standard.threshold && interval.high <= standard.threshold) {
    measure.verdict = Verdict::same;
  } else {
    measure.may_be_slower = std::expm1(std::log1p(change) - slack) > standard.threshold;
    say_what_would_settle(measure, evidence, difference, standard);
  }
  return measure;
}

}  // namespace kernlap::compare
