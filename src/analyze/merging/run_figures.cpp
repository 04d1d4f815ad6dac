#include "analyze/merging/run_figures.hpp"

#include <algorithm>

namespace kernlap::analyze {

void RunFigures::add_run(const model::Catalog& catalog, const RunTotals& run,
                         MergedDevices& devices) {
  for (const GraphTotals& graph : run.graphs) {
    const GraphRow row{.call = catalog.names[graph.call],
                       .device_id = devices.number_of(catalog, graph.device)};
    graphs_.try_emplace({row.call, row.device_id, graph.signature}, row)
        .first->second.totals.merge(graph);
  }
  for (const MemoryTotals& memory : run.memory) {
    const MemoryRow row{devices.number_of(catalog, memory.device), memory, runs_};
    MemoryRow& highest = memory_.try_emplace(row.device_id, row).first->second;
    if (memory.peak_bytes > highest.totals.peak_bytes) {
      highest = row;
    }
  }
  ++runs_;
  for (const StepTotals& step : run.steps) {
    add_step(step);
  }
}

/// A step that several processes share takes as long as the slowest of them.
void RunFigures::add_step(const StepTotals& step) {
  const auto [entry, is_new] = step_indices_.try_emplace(step.name, steps_.size());
  if (is_new) {
    steps_.push_back(step);
    return;
  }
  StepTotals& merged = steps_[entry->second];
  merged.host_ns = std::max(merged.host_ns, step.host_ns);
  merged.launches += step.launches;
  add_to(merged.device_ns, step.device_ns);
}

void RunFigures::move_into(TraceSummary& summary) {
  for (auto& [key, graph] : graphs_) {
    summary.graphs.push_back(std::move(graph));
  }
  std::ranges::stable_sort(summary.graphs, std::greater(),
                           [](const GraphRow& graph) { return graph.totals.device_ns; });
  for (auto& [device_id, memory] : memory_) {
    summary.memory.push_back(std::move(memory));
  }
  if (summary.steps) {
    summary.steps->each = std::move(steps_);
  }
}

}  // namespace kernlap::analyze
