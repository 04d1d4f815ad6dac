// Merges the graphs, the memory and the single steps of several runs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/merging/merged_devices.hpp"
#include "analyze/summary.hpp"

namespace kernlap::analyze {

class RunFigures {
 public:
  /// `devices` has already been given this run.
  void add_run(const model::Catalog& catalog, const RunTotals& run, MergedDevices& devices);
  /// The summary already has its steps, if there are any. It is the last call.
  void move_into(TraceSummary& summary);

 private:
  using DeviceId = std::optional<std::uint32_t>;

  void add_step(const StepTotals& step);

  /// By call, device and signature.
  std::map<std::tuple<std::string, DeviceId, std::uint64_t>, GraphRow> graphs_;
  std::map<DeviceId, MemoryRow> memory_;
  std::size_t runs_ = 0;
  std::vector<StepTotals> steps_;
  std::map<std::string, std::size_t> step_indices_;
};

}  // namespace kernlap::analyze
