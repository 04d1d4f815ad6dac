// Makes the summary of one or more runs. The classes in merging/ each make a part of it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyze/causes/merged_causes.hpp"
#include "analyze/merging/merged_call_sites.hpp"
#include "analyze/merging/merged_devices.hpp"
#include "analyze/merging/merged_rows.hpp"
#include "analyze/merging/participants.hpp"
#include "analyze/merging/run_figures.hpp"
#include "analyze/merging/zone_tree.hpp"
#include "analyze/summary.hpp"
#include "analyze/totals/totals_accumulator.hpp"
#include "model/run_visitor.hpp"

namespace kernlap::analyze {

/// Merges runs into one TraceSummary, by name.
class SummaryBuilder final : public model::RunVisitor {
 public:
  explicit SummaryBuilder(Grouping grouping = Grouping::none);

  /// Has the listener told of each idle gap, with the id of its device in the run that is being
  /// read.
  void set_gap_listener(GapListener listener) { gap_listener_ = std::move(listener); }

  /// Has the summary list the single steps under any grouping. That takes more time and memory.
  void list_steps() { lists_steps_ = summary_.grouping != Grouping::step; }

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override;
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  /// Takes `facts.totals`, if it has them, in place of batches.
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override;
  /// Adds a run whose totals are already known, in place of the three calls above.
  void add_run(const model::Catalog& catalog, const model::RunFacts& facts, RunTotals run);

  /// The last call.
  TraceSummary finish();

 private:
  void add_rows(const model::Catalog& catalog, RunTotals run, const model::RunFacts& facts);
  void add_call_sites(const model::Catalog& catalog, const RunTotals& run);
  void count_in_steps(const model::Catalog& catalog, std::size_t kept_events);
  void split_rows_by_site();
  void add_counts(const TimelineTotals& timeline, const model::RunFacts& facts);
  void add_notices(const model::RunFacts& facts);
  void note_overflow(const std::string& path);
  void turn_sums_into_means();

  TraceSummary summary_;
  std::unique_ptr<TotalsAccumulator> accumulator_;  ///< of the run that is being read
  MergedRows rows_;
  MergedDevices devices_;
  ZoneTree zones_;
  MergedCallSites call_sites_;
  MergedRows rows_by_site_{Grouping::site};  ///< filled only under that grouping
  Participants participants_;
  RunFigures figures_;
  MergedCauses causes_;
  GapListener gap_listener_;
  bool lists_steps_ = false;
  StepSplitter steps_;  ///< of the run that is being read, for list_steps()
};

/// Of a recording that a TotalsAccumulator has followed.
TraceSummary summarize(const model::Catalog& catalog, RunTotals totals,
                       const model::Progress& progress, Grouping grouping = Grouping::none,
                       const std::string& path = {});

}  // namespace kernlap::analyze
