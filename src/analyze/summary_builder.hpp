#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/summary.hpp"
#include "analyze/trace_set.hpp"

namespace kernlap::analyze {

/// Merges runs into one Summary, by name.
class SummaryBuilder final : public RunVisitor {
 public:
  explicit SummaryBuilder(Grouping grouping = Grouping::none);

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const trace::Catalog& catalog, const RunFacts& facts) override;
  void on_batch(const trace::Catalog& catalog, const trace::Batch& batch) override;
  /// Takes `facts.totals`, if it has them, in place of batches.
  void end_run(const trace::Catalog& catalog, RunFacts& facts) override;

  /// The last call.
  Summary finish();

 private:
  using RowKey = std::tuple<trace::Kind, trace::Direction, std::string,
                            std::optional<std::uint32_t>, std::uint64_t, std::string, std::string>;
  /// One kernel's time in each run that has it.
  struct RunTotals {
    std::vector<std::pair<std::size_t, std::int64_t>> by_run;
    std::optional<Imbalance> imbalance;  ///< worked out once all runs are in
  };
  struct ZoneNode {
    ZoneRow row;
    std::int64_t nested_ns = 0;  ///< of its time, what lies inside its parent's
    std::map<std::string, std::size_t> children;
  };

  void add_row(const trace::Catalog& catalog, Tally& tally);
  void add_zones(const trace::Catalog& catalog, const Totals& totals);
  void add_devices(const trace::Catalog& catalog, const Totals& totals, const RunFacts& facts);
  void add_facts(const trace::Catalog& catalog, const Activity& activity, const RunFacts& facts);
  void note_overflow(const Tally& tally, const std::string& path);
  void add_imbalances();
  void credit_started_ranges();
  void list_zones();

  Summary summary_;
  std::unique_ptr<Tallier> tallier_;
  DeviceNumbers device_numbers_;
  std::map<RowKey, std::size_t> places_;
  std::vector<Row> rows_;
  std::map<std::pair<std::string, std::string>, RunTotals> kernel_totals_;  ///< by name and size
  std::vector<ZoneNode> zones_ =
      std::vector<ZoneNode>(1);  ///< parents first; the first is the root
};

/// Of the traces at these paths. Throws Error.
Summary summarize(const std::vector<std::string>& paths, const Filter& filter = {},
                  Grouping grouping = Grouping::none,
                  const std::function<void(double)>& on_progress = {});

/// Of a recording that a Tallier has followed.
Summary summarize(const trace::Catalog& catalog, Totals totals, const trace::Progress& progress,
                  Grouping grouping = Grouping::none, const std::string& path = {});

}  // namespace kernlap::analyze
