#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analyze/sweep.hpp"
#include "analyze/tally.hpp"
#include "trace/sink.hpp"

namespace kernlap::analyze {

/// What tells rows apart, beside name, device and program.
enum class Grouping : std::uint8_t { none, size, queue, process };

/// Adds up the events of one run. Its memory follows the number of distinct names, not of events.
class Tallier final : public trace::Sink {
 public:
  /// Under Grouping::size, further sizes share one row for each name.
  static constexpr std::size_t max_size_rows = 20'000;

  /// The run begins at `from_ns`, or else when its catalog says. Time after `to_ns` does not count.
  explicit Tallier(Grouping grouping = Grouping::none, std::optional<std::int64_t> from_ns = {},
                   std::optional<std::int64_t> to_ns = {})
      : grouping_(grouping), from_ns_(from_ns), to_ns_(to_ns) {}

  void on_batch(const trace::Catalog& catalog, const trace::Batch& batch) override;
  void on_progress(const trace::Catalog& /*catalog*/, const trace::Progress& progress) override {
    progress_ = progress;
  }

  /// So far. What `in_flight` lists counts as unfinished. An unrecorded stretch that has not ended
  /// is known from the latest Progress.
  [[nodiscard]] Totals totals(const trace::Catalog& catalog,
                              const std::vector<trace::InFlight>& in_flight) const;
  /// The same, for the last time.
  Totals take_totals(const trace::Catalog& catalog, const std::vector<trace::InFlight>& in_flight);
  [[nodiscard]] const trace::Progress& progress() const { return progress_; }

 private:
  struct Target {
    std::uint32_t tally = 0;
    std::uint64_t events = 0;
    std::uint64_t timed = 0;
    std::int64_t total_ns = 0;
    std::int64_t call_ns = 0;
    std::optional<std::uint32_t> wait;  ///< the tally of its calls, where those block
  };

  std::uint32_t tally_of(const trace::Catalog& catalog, const trace::Site& site);
  std::uint32_t place_of(const trace::Site& key);
  trace::Site with_sizes(trace::Site key, const trace::Site& site);
  void add(const trace::Command& command);
  void add_blocked_call(std::uint32_t wait, const trace::Command& command);
  void add_unrecorded(const trace::Batch& batch);
  void add(const trace::Span& span);
  void add(std::span<const trace::Span> spans);
  void add_sums(const trace::Site& site, const Target& target);

  Grouping grouping_;
  std::optional<std::int64_t> from_ns_;
  std::optional<std::int64_t> to_ns_;
  std::size_t size_rows_ = 0;
  Totals totals_;
  std::unordered_map<trace::Site, std::uint32_t, trace::SiteHash> places_;
  std::optional<Sweep> sweep_;
  std::vector<Target> targets_;  ///< by site of the batch
  trace::Progress progress_;
};

}  // namespace kernlap::analyze
