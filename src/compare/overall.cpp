#include "compare/overall.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "compare/judgement.hpp"

namespace kernlap::compare {
namespace {

struct PartName {
  Part part;
  const char* name;
};
constexpr auto part_names = std::to_array<PartName>({{Part::wall, "wall time"},
                                                     {Part::step, "step time"},
                                                     {Part::kernels, "kernel time"},
                                                     {Part::transfers, "transfer time"},
                                                     {Part::idle, "idle time"}});

/// Whether a part of this run can be held against that of a run on the same basis.
bool is_comparable(Part part, const TraceFacts& trace, Basis basis) {
  if (part == Part::step || basis == Basis::run) {
    return true;
  }
  if (part == Part::wall) {
    // A program's wall time is whole even where only a window of it was recorded.
    return trace.is_from_program && basis == Basis::call;
  }
  // A whole program also idles while it starts, which belongs to no step.
  return basis == Basis::step && !(part == Part::idle && trace.has_all_launches);
}

std::optional<ComparedRow> compare_part(const PartName& part, const Runs& base, const Runs& changed,
                                        Basis basis, const ComparisonRules& rules) {
  Evidence evidence{.is_paired = rules.is_paired};
  bool can_be_judged = true;
  const bool is_per_step =
      basis == Basis::step && part.part != Part::wall && part.part != Part::step;
  for (const auto& [runs, side] :
       {std::pair(&base, &evidence.base), {&changed, &evidence.changed}}) {
    for (const RunTimings& run : *runs) {
      const TraceFacts& trace = *run.trace;
      const auto timing = trace.parts.find(part.part);
      if (timing == trace.parts.end()) {
        return std::nullopt;
      }
      can_be_judged = can_be_judged && is_comparable(part.part, trace, basis);
      evidence.drift = std::max(evidence.drift, timing->second.drift);
      side->push_back(*timing->second.mean);
      side->back().ns /= is_per_step ? trace.steps / static_cast<double>(trace.ranks) : 1;
    }
  }
  Measure measure{.base_ns = typical_ns(evidence.base),
                  .new_ns = typical_ns(evidence.changed),
                  .note = "the two sides hold different amounts of work"};
  const bool is_absent = measure.base_ns == 0 && measure.new_ns == 0;
  if (is_absent || (!can_be_judged && part.part != Part::wall)) {
    return std::nullopt;
  }
  if (can_be_judged) {
    measure = judge(std::move(evidence), {rules.threshold, rules.risk, rules.risk});
  }
  measure.metric = Metric::real;
  measure.statistic = part.part == Part::step ? Statistic::mean : Statistic::total;
  return ComparedRow{
      .name = part.name, .verdict = measure.verdict, .measures = {measure}, .note = measure.note};
}

std::optional<Part> main_change_of(const Comparison& comparison) {
  const ComparedRow* whole =
      comparison.part(comparison.basis == Basis::step ? Part::step : Part::wall);
  if (whole == nullptr || std::abs(whole->main().change.value_or(0)) <= comparison.threshold) {
    return std::nullopt;
  }
  const auto growth_ns = [](const ComparedRow& row) {
    return *row.main().new_ns - *row.main().base_ns;
  };
  std::optional<Part> largest;
  double largest_share = 0.5;
  for (const Part part : {Part::kernels, Part::transfers, Part::idle}) {
    const ComparedRow* row = comparison.part(part);
    const double share = row != nullptr ? growth_ns(*row) / growth_ns(*whole) : 0;
    if (share > largest_share) {
      largest = part;
      largest_share = share;
    }
  }
  return largest;
}

}  // namespace

void compare_overall(const Runs& base, const Runs& changed, const ComparisonRules& rules,
                     Comparison& comparison) {
  for (const PartName& part : part_names) {
    if (auto row = compare_part(part, base, changed, comparison.basis, rules)) {
      comparison.overall.push_back({part.part, std::move(*row)});
    }
  }
  comparison.main_change = main_change_of(comparison);
}

}  // namespace kernlap::compare
