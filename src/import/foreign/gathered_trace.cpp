#include "import/foreign/gathered_trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "import/time_axis.hpp"
#include "model/times.hpp"

namespace kernlap::imports {
namespace {

bool are_plausible(const Sizes& sizes, std::int64_t most) {
  return std::ranges::all_of(sizes, [&](std::int64_t size) { return size > 0 && size <= most; });
}

constexpr std::int64_t largest_group_side = std::int64_t{1} << 16;
constexpr std::int64_t largest_grid_side = std::int64_t{1} << 32;

}  // namespace

Launch launch_of_items(const Sizes& items, const Sizes& group) {
  Launch launch;
  if (are_plausible(items, largest_grid_side * largest_group_side) &&
      are_plausible(group, largest_group_side)) {
    for (std::size_t axis = 0; axis < items.size(); ++axis) {
      launch.global[axis] = items[axis];
      launch.local[axis] = static_cast<std::uint32_t>(group[axis]);
    }
  }
  return launch;
}

Launch launch_of_groups(const Sizes& groups, const Sizes& group) {
  if (!are_plausible(groups, largest_grid_side) || !are_plausible(group, largest_group_side)) {
    return {};
  }
  return launch_of_items({groups[0] * group[0], groups[1] * group[1], groups[2] * group[2]}, group);
}

bool is_measured(const GatheredEvent& work) {
  const bool has_lost_its_start = work.begin_ns == 0 && work.end_ns > (std::int64_t{1} << 40);
  return model::is_interval(work.begin_ns, work.end_ns) && work.end_ns != 0 && !has_lost_its_start;
}

void GatheredTrace::count_event(std::int64_t begin_ns, bool starts_the_run) {
  if (host_events.size() + work.size() > max_events) {
    throw Error(
        fmt::format("it holds more than the limit of {} million events", max_events / 1'000'000));
  }
  if (starts_the_run && (first_ns_ == model::missing || begin_ns < first_ns_)) {
    first_ns_ = begin_ns;
  }
}

void GatheredTrace::add_host_event(const HostType& type, std::int64_t begin_ns, std::int64_t end_ns,
                                   std::int64_t correlation) {
  if (!model::is_interval(begin_ns, end_ns)) {
    ++losses.other_events;
    return;
  }
  host_events.push_back(
      {begin_ns, end_ns, host_types.add(type), static_cast<Correlation>(correlation)});
  count_event(begin_ns, type.role != HostRole::frame);
}

void GatheredTrace::add_work(const WorkType& type, std::int64_t begin_ns, std::int64_t end_ns,
                             std::int64_t correlation) {
  work.push_back({begin_ns, end_ns, work_types.add(type), static_cast<Correlation>(correlation)});
  count_event(begin_ns, is_measured(work.back()));
}

std::uint32_t GatheredTrace::stream(Scope scope, std::int64_t device, std::int64_t number) {
  const auto device_key = static_cast<std::uint32_t>(device);
  devices.try_emplace(device_key);
  // The number is stored from 1, so that no stream equals the table's entry for none.
  return streams.add({scope, device_key, static_cast<std::uint32_t>(number) + std::uint64_t{1}});
}

model::Run GatheredTrace::described_run() const {
  model::Run described = run;
  described.start_ns =
      shifted(first_ns_ != model::missing ? first_ns_ : 0, epoch_offset_ns.value_or(0));
  described.start_unix_ns = epoch_offset_ns ? described.start_ns : 0;
  return described;
}

}  // namespace kernlap::imports
