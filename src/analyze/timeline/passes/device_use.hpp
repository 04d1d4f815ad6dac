// Finds how long each device was busy, and roughly when.
#pragma once

#include <algorithm>
#include <vector>

#include "analyze/timeline/interval_union.hpp"
#include "analyze/timeline/pass.hpp"

namespace kernlap::analyze {

class DeviceUsePass : public Pass {
 public:
  explicit DeviceUsePass(std::int64_t origin_ns) : origin_ns_(origin_ns) {}

  [[gnu::always_inline]] void on_work(const PassEvent& work) {
    if (!is_command(work.role)) {
      return;
    }
    const model::Id device = work.key.device;
    if (device >= places_.size() || places_[device] == unused) [[unlikely]] {
      add_device(device);
    }
    busy_[places_[device]].add(work.start_ns, work.end_ns, work.is_late);
  }

  void finish(std::span<KeyTimes> /*keys*/, RunTotals& run) const {
    for (const std::uint32_t place : places_) {
      run.timeline.devices.push_back(place != unused ? busy_[place].usage() : Usage{});
    }
    if (!std::ranges::all_of(busy_, &IntervalUnion::is_exact)) {
      run.timeline.is_exact = false;
    }
  }

 private:
  static constexpr std::uint32_t unused = ~std::uint32_t{0};

  [[gnu::noinline]] void add_device(model::Id device) {
    places_.resize(std::max(places_.size(), std::size_t{device} + 1), unused);
    places_[device] = static_cast<std::uint32_t>(busy_.size());
    busy_.emplace_back(origin_ns_);
  }

  std::int64_t origin_ns_;
  /// For each device's id, its index in `busy_`. A union is large, so only a used device gets one.
  std::vector<std::uint32_t> places_;
  std::vector<IntervalUnion> busy_;
};

}  // namespace kernlap::analyze
