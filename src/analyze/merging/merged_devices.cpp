#include "analyze/merging/merged_devices.hpp"

#include <algorithm>
#include <array>

namespace kernlap::analyze {
namespace {

constexpr std::array device_time_parts{&DeviceTimes::active_ns, &DeviceTimes::compute_ns,
                                       &DeviceTimes::communication_ns,
                                       &DeviceTimes::exposed_communication_ns};

/// The mean is over all runs that used the device, so one without these times leaves it unknown.
void add_device_times(DeviceRow& row, const std::optional<DeviceTimes>& times) {
  if (row.runs == 1 || !times) {
    row.times = times;
  } else if (row.times) {
    for (const auto part : device_time_parts) {
      add_to((*row.times).*part, (*times).*part);
    }
  }
}

}  // namespace

void MergedDevices::add_run(const model::Catalog& catalog, const TimelineTotals& timeline,
                            const std::vector<model::ClockFit>& clocks) {
  for (model::Id id = 1; id < catalog.devices.end_id(); ++id) {
    const model::Device& device = catalog.devices[id];
    const std::uint32_t number = *numbers_.of(catalog, id);
    if (number == rows_.size()) {
      rows_.push_back({.device = device, .backend = catalog.backends[device.backend]});
    }
    DeviceRow& row = rows_.at(number);
    if (id < timeline.devices.size() && timeline.devices[id].step_ns != 0) {
      const Usage& usage = timeline.devices[id];
      ++row.runs;
      row.last_run = runs_;
      row.usage.merge(usage);
      row.busy_ns = row.busy_ns.value_or(0);
      add_to(*row.busy_ns, usage.total_ns());
      add_device_times(
          row, id < timeline.device_times.size() ? timeline.device_times[id] : std::nullopt);
    }
    // The loosest fit of any run is the one that holds for all of them.
    const auto fit = std::ranges::find(clocks, id, &model::ClockFit::device);
    if (fit != clocks.end() && (!row.clock || fit->uncertainty_ns > row.clock->uncertainty_ns)) {
      row.clock = *fit;
    }
  }
  ++runs_;
}

std::optional<std::uint32_t> MergedDevices::number_of(const model::Catalog& catalog,
                                                      model::Id device) {
  return numbers_.of(catalog, device < catalog.devices.end_id() ? device : 0);
}

std::vector<DeviceRow> MergedDevices::take_rows() {
  for (DeviceRow& row : rows_) {
    if (!row.busy_ns) {
      continue;
    }
    const auto runs = static_cast<std::int64_t>(row.runs);
    *row.busy_ns /= runs;
    if (row.times) {
      for (const auto part : device_time_parts) {
        (*row.times).*part /= runs;
      }
    }
    for (std::int64_t& busy_ns : row.usage.busy_ns) {
      busy_ns /= runs;
    }
  }
  return std::move(rows_);
}

}  // namespace kernlap::analyze
