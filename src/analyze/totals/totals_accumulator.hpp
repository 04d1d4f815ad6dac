#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analyze/timeline/sweep.hpp"
#include "analyze/totals/event_totals.hpp"
#include "model/sink.hpp"

namespace kernlap::analyze {

/// What tells rows apart, beside name, device and program.
enum class Grouping : std::uint8_t { none, size, queue, process };

/// Adds up the events of one run. Its memory follows the number of distinct names, not of events.
class TotalsAccumulator final : public model::Sink {
 public:
  /// Under Grouping::size, further sizes share one row for each name.
  static constexpr std::size_t max_size_rows = 20'000;

  /// The run begins at `from_ns`, or else when its catalog says. Time after `to_ns` does not count.
  explicit TotalsAccumulator(Grouping grouping = Grouping::none,
                             std::optional<std::int64_t> from_ns = {},
                             std::optional<std::int64_t> to_ns = {})
      : grouping_(grouping), from_ns_(from_ns), to_ns_(to_ns) {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  void on_progress(const model::Catalog& /*catalog*/, const model::Progress& progress) override {
    progress_ = progress;
  }

  /// So far. What `in_flight` lists counts as unfinished. An unrecorded stretch that has not ended
  /// is known from the latest Progress.
  [[nodiscard]] RunTotals totals(const model::Catalog& catalog,
                                 const std::vector<model::InFlight>& in_flight) const;
  /// The same, for the last time.
  RunTotals take_totals(const model::Catalog& catalog,
                        const std::vector<model::InFlight>& in_flight);
  [[nodiscard]] const model::Progress& progress() const { return progress_; }

 private:
  struct SiteSums {
    std::uint32_t tally = 0;
    std::uint64_t events = 0;
    std::uint64_t timed = 0;
    std::int64_t total_ns = 0;
    std::int64_t call_ns = 0;
    std::optional<std::uint32_t> wait;  ///< the tally of its calls, where those block
  };

  std::uint32_t tally_of(const model::Catalog& catalog, const model::Site& site);
  std::uint32_t place_of(const model::Site& key);
  model::Site with_sizes(model::Site key, const model::Site& site);
  void add(const model::Command& command);
  void add_blocked_call(std::uint32_t wait, const model::Command& command);
  void add_unrecorded(const model::Batch& batch);
  void add(const model::Span& span);
  void add(std::span<const model::Span> spans);
  void add_sums(const model::Site& site, const SiteSums& target);

  Grouping grouping_;
  std::optional<std::int64_t> from_ns_;
  std::optional<std::int64_t> to_ns_;
  std::size_t size_rows_ = 0;
  RunTotals totals_;
  std::unordered_map<model::Site, std::uint32_t, model::SiteHash> places_;
  std::optional<Sweep> sweep_;
  std::vector<SiteSums> targets_;  ///< by site of the batch
  model::Progress progress_;
};

}  // namespace kernlap::analyze
