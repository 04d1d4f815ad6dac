// Reads runs into a summary and a timeline at once. The gaps of the timeline are those that the
// summary's idle ledger books, so the two cannot disagree on a cause.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analyze/summary_builder.hpp"
#include "model/run_visitor.hpp"
#include "report/timeline/picture.hpp"
#include "report/timeline/run_legend.hpp"
#include "report/timeline/slice_store.hpp"

namespace kernlap::report::timeline {

class Gatherer final : public model::RunVisitor {
 public:
  Gatherer(analyze::Grouping grouping, SliceStore store);
  Gatherer(const Gatherer&) = delete;
  Gatherer& operator=(const Gatherer&) = delete;
  ~Gatherer() override = default;

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override;
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override;

  /// Call it before the first run, for a summary that lists the single steps.
  void list_steps() { builder_.list_steps(); }
  /// Call it once, after the last run.
  analyze::TraceSummary take_summary() { return builder_.finish(); }
  /// It refers to this object, and holds what the store does now.
  Picture picture(const analyze::TraceSummary& summary);
  SliceStore& store() { return store_; }

 private:
  /// Where the events of one site of the present batch go.
  struct Target {
    Index lane = 0;
    Index call_lane = 0;
    Index label = 0;
    bool is_shown = true;
    std::int64_t last_end_ns = model::missing;  ///< of its commands
  };

  Target target_of(const model::Catalog& catalog, const model::Site& site);
  [[nodiscard]] Stretch on_axis(std::int64_t begin_ns, std::int64_t end_ns) const;
  void add_slice(const Slice& slice);
  void add_command(const model::Site& site, const model::Command& command, Target& target);
  void add_span(const model::Site& site, const model::Span& span, const Target& target);
  void add_gap(model::Id device, Stretch time, analyze::IdleCause cause);
  void add_open_gap();
  /// The ledger tells of no gap after a device's last command.
  void add_last_gaps(const model::RunFacts& facts);

  analyze::SummaryBuilder builder_;
  SliceStore store_;
  Legend legend_;
  model::DeviceNumbers device_numbers_;
  Index runs_ = 0;
  std::int64_t origin_ns_ = 0;

  // Of the run that is being read. Times are the trace's own.
  std::optional<RunLegend> run_legend_;
  std::vector<Target> targets_;
  std::optional<Slice> open_gap_;  ///< the ledger may go on with another piece of the same cause
  std::map<model::Id, std::int64_t> last_ends_ns_;  ///< of each device's commands
  std::vector<Stretch> builds_;                     ///< the latest ones
  std::int64_t last_unrecorded_ns_ = model::missing;
};

}  // namespace kernlap::report::timeline
