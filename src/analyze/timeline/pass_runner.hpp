// Runs the passes over the events of one run, in the order of time.
//
//   Portion ─► OrderedStream ─► RecordedTime ─► each pass of passes.hpp, and the IdleAccounts
#pragma once

#include <cstdint>
#include <vector>

#include "analyze/causes/idle_accounts.hpp"
#include "analyze/timeline/passes.hpp"
#include "analyze/timeline/portion.hpp"
#include "analyze/timeline/recorded_time.hpp"

namespace kernlap::analyze {

/// It may run on a thread of its own, and so shares no cache line with its neighbours.
class alignas(64) PassRunner {
 public:
  /// Nothing before `origin_ns` or after `limit_ns` counts.
  PassRunner(std::int64_t origin_ns, std::int64_t limit_ns);

  /// Empties the portion, and hands the passes the events whose order is settled.
  void run(Portion& portion);
  /// Hands them all the others, and has them write their figures.
  void finish(const model::Progress& progress, RunTotals& run);

  IdleAccounts& accounts() { return accounts_; }
  /// Nothing after this time counts.
  [[nodiscard]] std::int64_t limit_ns() const { return recorded_time_.limit_ns(); }

 private:
  void add_unrecorded(Stretch stretch);
  void run_passes(std::size_t events_kept);

  OrderedStream stream_;
  RecordedTime recorded_time_;
  Passes passes_;
  IdleAccounts accounts_;
  std::vector<KeyTimes> keys_;  ///< as in RunTotals::by_key
};

}  // namespace kernlap::analyze
