#include "bench/tuning/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text/units.hpp"
#include "bench/runner.hpp"
#include "compare/statistics.hpp"

namespace kernlap::bench::tuning {
namespace {

const char* cause_name(Fault::Cause cause) {
  static const std::map<Fault::Cause, const char*> names{
      {Fault::Cause::none, ""},           {Fault::Cause::device, "device"},
      {Fault::Cause::build, "build"},     {Fault::Cause::arguments, "arguments"},
      {Fault::Cause::limit, "limit"},     {Fault::Cause::launch, "launch"},
      {Fault::Cause::crash, "crash"},     {Fault::Cause::hang, "hang"},
      {Fault::Cause::overrun, "overrun"}, {Fault::Cause::wrong, "wrong"}};
  return names.at(cause);
}

/// The kernel's name is only known from a variant that was built.
std::string family_of(const Plan& plan, const std::vector<FinishedSearch>& searches) {
  for (const FinishedSearch& search : searches) {
    for (const auto& [point, variant] : search.result.variants) {
      if (!variant.kernel.empty()) {
        return variant.kernel;
      }
    }
  }
  return std::filesystem::path(plan.settings.source).stem();
}

/// Numbers go by their values, so that 8 stands before 16.
bool stands_before(const Variant* left, const Variant* right) {
  return std::ranges::lexicographical_compare(left->point, right->point, {}, value_of, value_of);
}

class SearchWriter {
 public:
  SearchWriter(const Plan& plan, const SweepFacts& sweep, const FinishedSearch& search,
               const std::string& family)
      : plan_(plan), sweep_(sweep), search_(search), result_(search.result), family_(family) {}

  void add_to(compare::BenchReport& report) const {
    for (const Variant* variant : variants_in_order()) {
      report.results.push_back(row_of(*variant));
    }
    if (!sweep_.only_builds) {
      report.outcomes.push_back(outcome());
    }
  }

 private:
  /// As the user listed them, unless a budget has shuffled them.
  [[nodiscard]] std::vector<const Variant*> variants_in_order() const {
    std::vector<const Variant*> ordered;
    if (!search_.problem->is_shuffled) {
      for (const Point& point : search_.problem->variants) {
        ordered.push_back(&result_.variants.at(point));
      }
      return ordered;
    }
    for (const auto& [point, variant] : result_.variants) {
      ordered.push_back(&variant);
    }
    std::ranges::sort(ordered, stands_before);
    return ordered;
  }

  [[nodiscard]] compare::Pairs axes_of(const Point& point) const {
    compare::Pairs axes = plan_.space.axes(point);
    if (search_.device_axis) {
      axes.emplace_back("device", std::to_string(*search_.device_axis));
    }
    return axes;
  }

  [[nodiscard]] std::string name_of(const Point& point) const {
    return trial_name(family_, axes_of(point));
  }

  [[nodiscard]] compare::BenchResult row_of(const Variant& variant) const {
    compare::BenchResult row{.name = name_of(variant.point),
                             .family = family_,
                             .axes = axes_of(variant.point),
                             .backend = sweep_.backend,
                             .device = search_.device.name,
                             .driver = search_.device.driver,
                             .device_is_cpu = search_.device.is_cpu};
    row.global_size = plan_.space.global_size(variant.point);
    row.local_size = variant.kernel.empty() ? plan_.space.local_size(variant.point) : variant.local;
    if (variant.fault) {
      (variant.fault.cause == Fault::Cause::limit ? row.skipped : row.error) =
          variant.fault.message;
      row.cause = cause_name(variant.fault.cause);
      row.build_log = variant.fault.log;
    } else if (sweep_.only_builds) {
      row.skipped = "it builds, and was not run";
    } else {
      add_figures(variant, row);
    }
    return row;
  }

  void add_figures(const Variant& variant, compare::BenchResult& row) const {
    row.samples_ns = variant.samples_ns;
    row.host_ns = compare::median_of(variant.host_samples_ns);
    row.first_call_ns = variant.first_call_ns;
    row.batch = variant.batch;
    row.is_cold = sweep_.is_cold;
    row.stopped_by = variant.stopped_by;
    const auto items = static_cast<double>(backends::items_in(row.global_size));
    const Amounts amounts = plan_.amounts(variant.point, variant.local);
    row.items = items;
    if (amounts.bytes) {
      row.bytes = items * *amounts.bytes;
    }
    if (amounts.flops) {
      row.flops = items * *amounts.flops;
    }
    row.notes = variant.notes;
    if (variant.stopped_by != "slower") {
      add_notes(row, search_.device.resolution_ns, variant.uses_markers);
    }
  }

  [[nodiscard]] std::string reference_text() const {
    std::vector<std::string> references;
    if (!search_.problem->references.empty() && result_.baseline) {
      references.push_back(name_of(*result_.baseline));
    }
    for (const auto& [buffer, file] : plan_.expected) {
      references.push_back(file.path);
    }
    return fmt::to_string(fmt::join(references, ", "));
  }

  [[nodiscard]] compare::TuningOutcome outcome() const {
    compare::TuningOutcome outcome{.reference = reference_text(), .tried = result_.variants.size()};
    for (const auto& [point, variant] : result_.variants) {
      outcome.rivals.push_back(name_of(point));
    }
    if (search_.problem->is_whole) {
      outcome.variants = search_.problem->variants.size();
    }
    if (!result_.fastest.empty()) {
      const Variant& winner = result_.variants.at(result_.fastest.front());
      outcome.winner = name_of(winner.point);
      outcome.median_ns = compare::median_of(winner.samples_ns);
      outcome.defines = plan_.space.defines(winner.point);
      outcome.global_size = plan_.space.global_size(winner.point);
      outcome.local_size = winner.local;
      for (auto tie = result_.fastest.begin() + 1; tie != result_.fastest.end(); ++tie) {
        outcome.ties.push_back(name_of(*tie));
      }
    }
    if (result_.resumed != 0) {
      outcome.notes.push_back(fmt::format("{} came from the journal of an earlier run",
                                          base::counted(result_.resumed, "variant", "variants")));
    }
    if (outcome.variants != outcome.tried) {
      outcome.notes.push_back(fmt::format(
          "the search ended after {} of {} variants, so a faster one may be among the others",
          base::format_count(outcome.tried),
          outcome.variants ? base::format_count(*outcome.variants) : "very many"));
    }
    if (result_.is_reference_idle) {
      outcome.notes.emplace_back(
          "the reference variant left every buffer as it was or wrote only zeros, so the check "
          "proves little; give the inputs a fill, as in --arg NAME=LENGTH:random");
    }
    note_differences(outcome);
    return outcome;
  }

  void note_differences(compare::TuningOutcome& outcome) const {
    std::vector<const Variant*> differing = variants_in_order();
    std::erase_if(differing,
                  [](const Variant* it) { return !it->is_measured() || it->difference.empty(); });
    if (differing.empty() || !result_.baseline) {
      return;
    }
    const auto winner = std::ranges::find(differing, result_.fastest.front(), &Variant::point);
    const Variant& example = winner != differing.end() ? **winner : *differing.front();
    outcome.notes.push_back(fmt::format(
        "outputs differ: {} did not write what {} wrote. In {}{}, {}. With --reference, a wrong "
        "variant cannot win",
        base::counted(differing.size(), "variant", "variants"), name_of(*result_.baseline),
        winner != differing.end() ? "the fastest, " : "", name_of(example.point),
        example.difference));
  }

  const Plan& plan_;
  const SweepFacts& sweep_;
  const FinishedSearch& search_;
  const SearchResult& result_;
  const std::string& family_;
};

}  // namespace

void add_results(const Plan& plan, const SweepFacts& sweep,
                 const std::vector<FinishedSearch>& searches, compare::BenchReport& report) {
  const std::string family = family_of(plan, searches);
  for (const FinishedSearch& search : searches) {
    SearchWriter(plan, sweep, search, family).add_to(report);
  }
}

}  // namespace kernlap::bench::tuning
