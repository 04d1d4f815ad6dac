// Adds up the events of one run, as they are recorded or read.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analyze/totals/call_site_estimator.hpp"
#include "analyze/totals/event_totals.hpp"
#include "analyze/totals/graph_replays.hpp"
#include "analyze/totals/host_profile.hpp"
#include "analyze/totals/memory_use.hpp"
#include "analyze/totals/step_splitter.hpp"
#include "analyze/totals/totals_key.hpp"
#include "model/sink.hpp"

namespace kernlap::base {
template <class Item>
class Consumer;
}

namespace kernlap::analyze {

struct Portion;
class Timeline;

/// It makes the sums that need no order itself, and hands the events on to a Timeline for the rest.
/// Its memory follows the number of distinct names, not that of events.
class TotalsAccumulator final : public model::Sink {
 public:
  /// Under a grouping by size, zone or step, further groups share one row for each name.
  static constexpr std::size_t max_size_rows = 20'000;

  /// The run begins at `from_ns`, or else when its catalog says. Time after `to_ns` does not count.
  explicit TotalsAccumulator(Grouping grouping = Grouping::none,
                             std::optional<std::int64_t> from_ns = {},
                             std::optional<std::int64_t> to_ns = {});
  ~TotalsAccumulator() override;

  /// Has the listener told of each idle gap. Call it before the first batch.
  void set_gap_listener(GapListener listener) { gap_listener_ = std::move(listener); }

  /// Lets the passes of a long run have a thread of their own, unless there is a gap listener.
  /// `totals` must then not be called.
  void allow_second_thread() { may_use_thread_ = true; }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  void on_progress(const model::Catalog& /*catalog*/, const model::Progress& progress) override {
    progress_ = progress;
  }

  /// The totals so far. What `in_flight` lists counts as unfinished. An unrecorded stretch that has
  /// not ended is known from the latest Progress.
  [[nodiscard]] RunTotals totals(const model::Catalog& catalog,
                                 const std::vector<model::InFlight>& in_flight) const;
  /// The same without a copy. It is the last call.
  RunTotals take_totals(const model::Catalog& catalog,
                        const std::vector<model::InFlight>& in_flight);
  [[nodiscard]] const model::Progress& progress() const { return progress_; }

 private:
  /// Where the events of one site of the present batch go, and the sums of its commands. What
  /// depends only on the site and on these sums is worked out once a batch.
  struct SiteSums {
    std::uint32_t totals_index = 0;
    std::uint64_t commands = 0;
    std::uint64_t timed = 0;
    std::int64_t total_ns = 0;
    std::int64_t call_ns = 0;
    std::optional<std::uint32_t> wait_index;  ///< the totals of its calls, where those block
    std::optional<std::uint32_t> call_index;  ///< the totals of its calls, where they do not
    model::Id kernel_queue = 0;               ///< of a kernel whose queue runs in order
    std::uint64_t overlapping = 0;
    /// Whether it has a stack, or is part of a replay. Few events do, so they take a slower path.
    bool has_details = false;
    std::uint64_t name_hash = 0;  ///< of a replayed command
  };

  /// `steps` is empty, or else has the step of each site.
  void add_batch(const model::Catalog& catalog, const model::Batch& batch,
                 std::span<const model::Id> steps);
  void run_passes();
  void add_held_batches(const model::Catalog& catalog, std::size_t kept_events);
  bool is_named_as_collective(const model::Catalog& catalog, model::Id name);

  /// The entry of RunTotals::by_key for a site's events. It is added if need be.
  std::uint32_t totals_index_of(const model::Catalog& catalog, model::Site site,
                                model::Id step = 0);
  SiteSums start_sums(const model::Catalog& catalog, const model::Site& site, model::Id step);
  /// These three come before the event is added to its row.
  void add_command_details(const model::Catalog& catalog, const model::Site& site,
                           const model::Command& command);
  void add_span_details(const model::Site& site, const model::Span& span);
  void add_to_call_site(std::uint32_t index, const model::Site& site, model::Status status,
                        Stretch time);
  void add_operator_shapes(const model::Catalog& catalog, const model::Batch& batch);
  void add_command(const model::Command& command);
  void add_blocked_call(std::uint32_t wait_index, const model::Command& command);
  void add_unrecorded(const model::Batch& batch);
  void add_span(const model::Batch& batch, const model::Span& span);
  void add_spans(const model::Batch& batch);
  void add_sums(const model::Catalog& catalog, const model::Site& site, const SiteSums& sums);
  static void add_transfer_sums(const model::Site& site, const SiteSums& sums, EventTotals& totals);

  Grouping grouping_;
  std::optional<std::int64_t> from_ns_;
  std::optional<std::int64_t> to_ns_;
  std::size_t size_rows_ = 0;
  RunTotals run_;
  std::unordered_map<TotalsKey, std::uint32_t, TotalsKeyHash> indices_;
  std::unique_ptr<Timeline> timeline_;  ///< from the first batch on, whose catalog tells the start
  std::vector<SiteSums> site_sums_;     ///< for each site of the present batch
  model::Progress progress_;
  std::vector<std::optional<bool>> collective_names_;  ///< by the id of a name
  std::vector<Stretch> latest_kernels_;                ///< by the id of a queue
  CallSiteEstimator call_sites_;
  HostProfile host_profile_;
  GraphReplays graphs_;
  MemoryUse memory_;
  StepSplitter steps_;
  GapListener gap_listener_;
  bool may_use_thread_ = false;
  std::uint64_t command_count_ = 0;
  std::unique_ptr<base::Consumer<Portion>> pass_thread_;  ///< last, as it uses `timeline_`
};

}  // namespace kernlap::analyze
