// Compares the collectives of the devices of all runs, to find the one that the others wait for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyze/merging/merged_devices.hpp"
#include "analyze/summary.hpp"

namespace kernlap::analyze {

class Participants {
 public:
  /// `devices` has already been given this run.
  void add_run(std::size_t run, const model::Catalog& catalog, const RunTotals& totals,
               MergedDevices& devices);
  /// It is the last call.
  void move_into(TraceSummary& summary);

 private:
  /// The durations of a participant's collectives, by their names and then in the order of time.
  using Durations = std::map<std::string, std::vector<std::int64_t>>;

  [[nodiscard]] std::optional<Straggler> find_straggler() const;

  std::vector<Participant> participants_;
  std::vector<Durations> durations_;
};

}  // namespace kernlap::analyze
