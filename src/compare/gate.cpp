#include "compare/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

/// In the order of the enum.
constexpr auto fault_words =
    std::to_array<std::string_view>({"slower", "failed", "missing", "inconclusive", "wall"});

bool has_fault(const Comparison& comparison, Fault fault) {
  switch (fault) {
    case Fault::slower:
      return comparison.count(Verdict::slower) != 0;
    case Fault::failed:
      return comparison.count(Verdict::failed) != 0;
    case Fault::missing:
      return comparison.count(Verdict::removed) != 0;
    case Fault::inconclusive:
      return comparison.count(Verdict::inconclusive) != 0;
    case Fault::wall:
      return slower_part_of(comparison) != nullptr;
  }
  return false;
}

/// The wall time, or that of a step where the runs have different numbers of them.
const ComparedRow* whole_time_of(const Comparison& comparison) {
  return comparison.part(comparison.basis == Basis::step ? Part::step : Part::wall);
}

}  // namespace

std::string_view to_string(Fault fault) {
  return fault_words.at(static_cast<std::size_t>(fault));
}

Gate Gate::parse(const std::vector<std::string>& words) {
  if (words.empty()) {
    return {};
  }
  Gate gate{.fails_on = {}};
  for (const std::string& word : words) {
    const auto* const found = std::ranges::find(fault_words, word);
    if (found == fault_words.end()) {
      throw Error(fmt::format("--fail-on: there is no '{}'; choose from {}", word,
                              fmt::join(fault_words, ", ")));
    }
    gate.fails_on.insert(static_cast<Fault>(found - fault_words.begin()));
  }
  return gate;
}

std::vector<Fault> Gate::faults_of(const Comparison& comparison) const {
  std::vector<Fault> faults;
  std::ranges::copy_if(fails_on, std::back_inserter(faults),
                       [&](Fault fault) { return has_fault(comparison, fault); });
  return faults;
}

int Gate::exit_status(const Comparison& comparison) const {
  if (comparison.compared_anything()) {
    return faults_of(comparison).empty() ? 0 : 1;
  }
  // That the only benchmark fails now is a result, although no times were compared.
  return fails_on.contains(Fault::failed) && has_fault(comparison, Fault::failed) ? 1 : 2;
}

bool Gate::is_settled(const Comparison& comparison) const {
  const auto needs_runs = [](const ComparedRow& row) {
    return row.verdict == Verdict::inconclusive && row.decider().more_runs;
  };
  const ComparedRow* whole = whole_time_of(comparison);
  const bool waits_for_wall =
      fails_on.contains(Fault::wall) && whole != nullptr && needs_runs(*whole);
  return !waits_for_wall && std::ranges::none_of(comparison.rows, needs_runs);
}

const ComparedRow* slower_part_of(const Comparison& comparison) {
  const ComparedRow* whole = whole_time_of(comparison);
  const bool has_grown = whole != nullptr && whole->main().change > comparison.threshold;
  for (const auto& [part, row] : comparison.overall) {
    const bool explains_growth = has_grown && comparison.main_change == part;
    if (row.verdict == Verdict::slower &&
        (part == Part::wall || part == Part::step || explains_growth)) {
      return &row;
    }
  }
  return nullptr;
}

}  // namespace kernlap::compare
