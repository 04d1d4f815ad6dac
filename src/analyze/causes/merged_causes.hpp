// Closes the ledgers of each run, and merges them and the other causes into means over the runs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/merging/merged_devices.hpp"
#include "analyze/summary.hpp"
#include "model/run_visitor.hpp"

namespace kernlap::analyze {

// Where only a part of a run is shown, its edges are not the program's start and end, and the idle
// time there has no known cause.
bool shows_start_of_program(const model::Catalog& catalog, const model::RunFacts& facts);
bool shows_end_of_program(const model::RunFacts& facts);

class MergedCauses {
 public:
  /// `devices` and `row` have the run already.
  void add_run(const model::Catalog& catalog, const RunTotals& run, const model::RunFacts& facts,
               const RunRow& row, MergedDevices& devices);
  /// The summary has its devices, its means and its warnings already. It is the last call.
  void move_into(TraceSummary& summary);

 private:
  /// The file, module and name of a function.
  using FunctionName = std::tuple<std::string, std::string, std::string>;

  void add_causes(const Causes& causes);

  std::map<std::uint32_t, IdleLedger> ledgers_;  ///< sums, by the device's number in the summary
  std::map<FunctionName, HostIdleRow> host_rows_;
  Causes sums_;
  std::int64_t runs_ = 0;
};

}  // namespace kernlap::analyze
