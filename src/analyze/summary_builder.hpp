#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/summary.hpp"
#include "model/device_numbers.hpp"
#include "model/run_visitor.hpp"

namespace kernlap::analyze {

/// Merges runs into one Summary, by name.
class SummaryBuilder final : public model::RunVisitor {
 public:
  explicit SummaryBuilder(Grouping grouping = Grouping::none);

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override;
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  /// Takes `facts.totals`, if it has them, in place of batches.
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override;
  /// Adds a run whose totals are already known, in place of the three calls above.
  void add_run(const model::Catalog& catalog, const model::RunFacts& facts, RunTotals totals);

  /// The last call.
  TraceSummary finish();

 private:
  using RowKey = std::tuple<model::Kind, model::Direction, std::string,
                            std::optional<std::uint32_t>, std::uint64_t, std::string, std::string>;
  /// One kernel's time in each run that has it.
  struct SumsOfOneRun {
    std::vector<std::pair<std::size_t, std::int64_t>> by_run;
    std::optional<Imbalance> imbalance;  ///< worked out once all runs are in
  };
  struct ZoneNode {
    ZoneRow row;
    std::int64_t nested_ns = 0;  ///< of its time, what lies inside its parent's
    std::map<std::string, std::size_t> children;
  };

  void add_row(const model::Catalog& catalog, EventTotals& tally);
  void add_zones(const model::Catalog& catalog, const RunTotals& totals);
  void add_devices(const model::Catalog& catalog, const RunTotals& totals,
                   const model::RunFacts& facts);
  void add_facts(const model::Catalog& catalog, const TimelineTotals& activity,
                 const model::RunFacts& facts);
  void note_overflow(const EventTotals& tally, const std::string& path);
  void add_imbalances();
  void credit_started_ranges();
  void list_zones();

  TraceSummary summary_;
  std::unique_ptr<TotalsAccumulator> tallier_;
  model::DeviceNumbers device_numbers_;
  std::map<RowKey, std::size_t> places_;
  std::vector<Row> rows_;
  std::map<std::pair<std::string, std::string>, SumsOfOneRun> kernel_totals_;  ///< by name and size
  std::vector<ZoneNode> zones_ =
      std::vector<ZoneNode>(1);  ///< parents first; the first is the root
};

/// Of a recording that a TotalsAccumulator has followed.
TraceSummary summarize(const model::Catalog& catalog, RunTotals totals,
                       const model::Progress& progress, Grouping grouping = Grouping::none,
                       const std::string& path = {});

}  // namespace kernlap::analyze
