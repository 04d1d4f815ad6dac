// Merges the devices of several runs, with how busy each was.
#pragma once

#include <optional>
#include <vector>

#include "analyze/summary.hpp"
#include "model/device_numbers.hpp"

namespace kernlap::analyze {

class MergedDevices {
 public:
  void add_run(const model::Catalog& catalog, const TimelineTotals& timeline,
               const std::vector<model::ClockFit>& clocks);
  /// The summary's number for a device of a run that has been added; none for an unknown device.
  std::optional<std::uint32_t> number_of(const model::Catalog& catalog, model::Id device);
  /// The rows by number, with the means over the runs that used each device. It is the last call.
  std::vector<DeviceRow> take_rows();

 private:
  model::DeviceNumbers numbers_;
  std::vector<DeviceRow> rows_;
  std::size_t runs_ = 0;
};

}  // namespace kernlap::analyze
