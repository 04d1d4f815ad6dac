// Lays out what ran on each device: its kernels, their occupancy, its graphs and its transfers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/summary_document.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {

class DeviceTables {
 public:
  /// Both arguments must outlive it.
  DeviceTables(const analyze::TraceSummary& summary, const LayoutOptions& options);

  void add_to(Document& document, const TableLimits& limits) const;

  /// A distinct label for each of the summary's kernels.
  [[nodiscard]] const std::vector<std::string>& kernel_labels() const { return labels_; }

 private:
  using Indices = std::vector<std::size_t>;
  using DeviceId = std::optional<std::uint32_t>;

  [[nodiscard]] std::vector<Indices> by_device(const std::vector<analyze::Row>& rows) const;
  [[nodiscard]] Cell kernel_cell(std::size_t index) const;
  [[nodiscard]] double total_ns_of(const Indices& kernels) const;
  void add_kernels(Document& document, const Indices& kernels, std::size_t limit) const;
  void add_occupancy(Document& document, const Indices& kernels, const model::Device& device,
                     std::size_t limit) const;
  void add_graphs(Document& document, DeviceId device, std::size_t limit) const;
  void add_transfers(Document& document, const Indices& transfers, std::size_t limit) const;
  void add_activity(Document& document, const Indices& kernels,
                    const analyze::DeviceRow& device) const;

  const analyze::TraceSummary& summary_;
  const LayoutOptions& options_;
  std::vector<std::string> labels_;
  // For each device, and last for the unknown one, the indices of its rows.
  std::vector<Indices> kernels_;
  std::vector<Indices> transfers_;
};

/// The columns that a kernel's name may take beside the figures that are always shown.
std::size_t kernel_name_width(const LayoutOptions& options);

}  // namespace kernlap::report
