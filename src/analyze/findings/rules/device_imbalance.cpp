// One of the devices that share a job is busy for far longer than the others.
#include <fmt/core.h>

#include <set>

#include "analyze/findings/rules.hpp"
#include "analyze/findings/uneven_load.hpp"

namespace kernlap::analyze {

void check_device_imbalance(Review& review) {
  const TraceSummary& summary = review.summary();
  if (review.lacks_commands() || summary.runs.size() != 1) {
    return;
  }
  // Devices are taken to share a job only if they all run the longest kernel.
  std::set<std::uint32_t> devices;
  for (const Row& kernel : summary.kernels) {
    if (kernel.name == summary.kernels.front().name && kernel.device_id) {
      devices.insert(*kernel.device_id);
    }
  }
  std::vector<WorkerLoad> loads;
  loads.reserve(devices.size());
  for (const std::uint32_t id : devices) {
    loads.push_back({real(summary.devices[id].busy_ns.value_or(0)), fmt::format("device {}", id)});
  }
  check_uneven_load(review, "device_imbalance", loads);
}

}  // namespace kernlap::analyze
