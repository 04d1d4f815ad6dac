// Finds for how long each device was active, and how much of that it computed and communicated.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "analyze/timeline/interval_union.hpp"
#include "analyze/timeline/pass.hpp"

namespace kernlap::analyze {

class DeviceTimesPass : public Pass {
 public:
  explicit DeviceTimesPass(std::int64_t origin_ns) : origin_ns_(origin_ns) {}

  [[gnu::always_inline]] void on_work(const PassEvent& work) {
    if (!is_command(work.role)) {
      return;
    }
    const KeyTimes& key = work.key;
    if (key.device >= places_.size() || places_[key.device] == unused) [[unlikely]] {
      add_device(key.device);
    }
    Device& device = devices_[places_[key.device]];
    device.active.begin_ns = std::min(device.active.begin_ns, work.start_ns);
    device.active.end_ns = std::max(device.active.end_ns, work.end_ns);
    if (work.role != Role::kernel) {
      return;
    }
    if (key.is_collective) [[unlikely]] {
      add_collective(device, work);
    } else {
      device.compute.add(work.start_ns, work.end_ns, work.is_late);
    }
    if (device.communication) [[unlikely]] {
      device.communication->all_kernels.add(work.start_ns, work.end_ns, work.is_late);
    }
  }

  void finish(std::span<KeyTimes> /*keys*/, RunTotals& run) {
    run.timeline.device_times.resize(places_.size());
    run.collectives.resize(places_.size());
    for (std::size_t id = 0; id < places_.size(); ++id) {
      if (places_[id] == unused) {
        continue;
      }
      Device& device = devices_[places_[id]];
      DeviceTimes times{.active_ns = device.active.length_ns(),
                        .compute_ns = device.compute.total_ns()};
      if (device.communication) {
        times.communication_ns = device.communication->collectives.total_ns();
        times.exposed_communication_ns = std::clamp<std::int64_t>(
            device.communication->all_kernels.total_ns() - times.compute_ns, 0,
            times.communication_ns);
        run.collectives[id] = std::move(device.communication->listed);
      }
      run.timeline.device_times[id] = times;
    }
  }

 private:
  static constexpr std::uint32_t unused = ~std::uint32_t{0};
  /// Only this many collectives of a device are compared with those of the other ranks.
  static constexpr std::size_t max_listed_collectives = 50'000;

  struct Communication {
    IntervalUnion collectives;
    IntervalUnion all_kernels;
    std::vector<Collective> listed;
  };
  struct Device {
    IntervalUnion compute;
    Stretch active{model::time_limit_ns, -model::time_limit_ns};
    std::optional<Communication> communication;  ///< from the first collective on
  };

  [[gnu::noinline]] void add_device(model::Id device) {
    places_.resize(std::max(places_.size(), std::size_t{device} + 1), unused);
    places_[device] = static_cast<std::uint32_t>(devices_.size());
    devices_.push_back({.compute = IntervalUnion(origin_ns_)});
  }

  [[gnu::noinline]] void add_collective(Device& device, const PassEvent& work) const {
    if (!device.communication) {
      device.communication =
          Communication{.collectives = IntervalUnion(origin_ns_), .all_kernels = device.compute};
    }
    device.communication->collectives.add(work.start_ns, work.end_ns, work.is_late);
    std::vector<Collective>& listed = device.communication->listed;
    if (listed.size() < max_listed_collectives && !work.key.is_hidden) {
      listed.push_back({work.key.name, work.end_ns - work.start_ns});
    }
  }

  std::int64_t origin_ns_;
  std::vector<std::uint32_t> places_;  ///< for each device's id, its index in `devices_`
  std::vector<Device> devices_;
};

}  // namespace kernlap::analyze
