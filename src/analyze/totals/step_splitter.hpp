// Finds the step in which each command was enqueued, for Grouping::step.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyze/totals/event_totals.hpp"
#include "model/catalog.hpp"

namespace kernlap::analyze {

/// A step's zone arrives when it ends, which is after most of its commands, so batches are held
/// back. A command goes by the time of its call, since any thread of the process may have made it.
class StepSplitter {
 public:
  /// The events that are held back at most. A step with more than that loses its earliest ones.
  static constexpr std::size_t window_events = std::size_t{1} << 21;
  /// The commands of later steps are in no step.
  static constexpr std::size_t max_steps = 100'000;

  /// A batch in which the commands of each site belong to one step.
  struct SplitBatch {
    model::Batch batch;
    std::vector<model::Id> steps;  ///< for each site, 1 + its index in steps(), or 0 for none
  };

  void hold(const model::Batch& batch);
  /// Returns the oldest batch, as long as more than `kept_events` are held.
  std::optional<SplitBatch> release(const model::Catalog& catalog, std::size_t kept_events);

  [[nodiscard]] const std::vector<StepTotals>& steps() const { return steps_; }

 private:
  struct KnownStep {
    std::int64_t end_ns;
    model::Id number;
  };

  void choose_step_name(const model::Catalog& catalog);
  void list_steps(const model::Catalog& catalog);
  [[nodiscard]] bool is_step(const model::Catalog& catalog, const model::Site& site) const;
  [[nodiscard]] model::Id step_of(const model::Catalog& catalog, const model::Site& site,
                                  const model::Command& command) const;

  std::deque<model::Batch> held_;
  std::size_t held_events_ = 0;
  std::size_t listed_batches_ = 0;  ///< those at the front of `held_` whose steps are known
  std::size_t batches_until_next_choice_ = 0;
  std::optional<std::string> step_name_;
  std::vector<StepTotals> steps_;
  std::map<model::Id, std::map<std::int64_t, KnownStep>> by_process_;  ///< and by their beginnings
};

}  // namespace kernlap::analyze
