// Merges the totals of several runs into the rows of a summary, by name.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

/// It holds every row but those of zones. Ids differ from run to run, so rows are matched by text.
class MergedRows {
 public:
  explicit MergedRows(Grouping grouping) : grouping_(grouping) {}

  /// Runs are numbered from 0, and come in that order. `device_id` is the summary's number.
  void add(std::size_t run, const model::Catalog& catalog, EventTotals totals,
           std::optional<std::uint32_t> device_id, std::span<const StepTotals> steps = {});
  /// Moves the rows into the summary's lists, the longest first. The summary has all its runs.
  void move_into(TraceSummary& summary);

 private:
  /// The kind, direction, name, device, source hash, build options and group.
  using RowKey = std::tuple<model::Kind, model::Direction, std::string,
                            std::optional<std::uint32_t>, std::uint64_t, std::string, std::string>;
  /// The name, and under Grouping::size the size.
  using KernelKey = std::pair<std::string, std::string>;
  struct RunTime {
    std::size_t run = 0;
    std::int64_t total_ns = 0;
  };

  [[nodiscard]] KernelKey kernel_key_of(const Row& row) const;
  void add_kernel_time(std::size_t run, const Row& row);
  void set_imbalances(TraceSummary& summary) const;

  Grouping grouping_;
  std::map<RowKey, std::size_t> indices_;
  std::vector<Row> rows_;
  std::vector<std::size_t> latest_runs_;  ///< for each row, the last run that added to it
  std::map<KernelKey, std::vector<RunTime>> kernel_times_;  ///< in each run that has the kernel
};

}  // namespace kernlap::analyze
