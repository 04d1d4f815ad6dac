#include "analyze/totals/occupancy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analyze/totals/distribution.hpp"

namespace kernlap::analyze {
namespace {

// Traces do not tell how a unit hands out its resources. These values hold for the devices whose
// limits traces do state: registers go to each warp in blocks, from one of several equal banks.
constexpr double register_block = 256;
constexpr double register_banks = 4;
constexpr double shared_block_bytes = 128;

double rounded_up_to(double amount, double block) {
  return std::ceil(amount / block) * block;
}

/// The work-items in a group, and the groups. Doubles cannot overflow on sizes from a file.
std::optional<std::pair<double, double>> group_size_and_count(const model::Site& site) {
  if (site.dimensions == 0 || site.local[0] == 0) {
    return std::nullopt;
  }
  double items = 1;
  double groups = 1;
  for (std::size_t dimension = 0; dimension < site.dimensions; ++dimension) {
    const double local = std::max<std::uint32_t>(site.local.at(dimension), 1);
    items *= local;
    groups *= std::ceil(static_cast<double>(site.global.at(dimension)) / local);
  }
  return std::pair(items, groups);
}

}  // namespace

std::string_view to_string(Limiter limiter) {
  constexpr auto names = std::to_array<std::string_view>(
      {"none", "group_size", "groups", "registers", "shared_memory"});
  return names.at(static_cast<std::size_t>(limiter));
}

std::optional<Occupancy> occupancy_of(const model::Site& site, const model::UnitLimits& unit) {
  const auto sizes = group_size_and_count(site);
  if (!sizes || site.registers == 0 || unit.items == 0 || unit.registers == 0 ||
      unit.warp_size == 0) {
    return std::nullopt;
  }
  const double warp_size = unit.warp_size;
  const double group_warps = std::ceil(sizes->first / warp_size);
  const double unit_warps = std::floor(unit.items / warp_size);

  // Of two equal limits the earlier one is named, because lifting the later would gain nothing.
  double groups = std::floor(unit_warps / group_warps);
  Limiter limiter = Limiter::group_size;
  const auto limit = [&](double allowed_groups, Limiter cause) {
    if (std::floor(allowed_groups) < groups) {
      groups = std::floor(allowed_groups);
      limiter = cause;
    }
  };
  if (unit.groups != 0) {
    limit(unit.groups, Limiter::groups);
  }
  const double warp_registers = rounded_up_to(site.registers * warp_size, register_block);
  const double bank_warps = std::floor(unit.registers / register_banks / warp_registers);
  limit(bank_warps * register_banks / group_warps, Limiter::registers);
  if (site.shared_bytes != 0) {
    if (unit.shared_bytes == 0) {
      return std::nullopt;
    }
    const double group_bytes = static_cast<double>(site.shared_bytes) + unit.reserved_shared_bytes;
    limit(unit.shared_bytes / rounded_up_to(group_bytes, shared_block_bytes),
          Limiter::shared_memory);
  }
  // The kernel did run, so limits that allow no group at all are wrong.
  if (groups < 1) {
    return std::nullopt;
  }
  const double share = groups * group_warps / unit_warps;
  return Occupancy{share, share < 1 ? limiter : Limiter::none};
}

void OccupancyTotals::add(const model::Site& site, const model::Device& device,
                          std::uint64_t launches, std::int64_t total_ns) {
  if (const std::optional<Occupancy> occupancy = occupancy_of(site, device.unit)) {
    // Old traces count whole microseconds, and a launch of no length must still have a weight.
    const double weight = static_cast<double>(total_ns) + static_cast<double>(launches);
    weights.at(static_cast<std::size_t>(occupancy->limiter)) += weight;
    weighted_share += weight * occupancy->share;
  }
  const auto sizes = group_size_and_count(site);
  if (!sizes || device.compute_units == 0) {
    return;
  }
  known_grids += launches;
  if (sizes->second < static_cast<double>(device.compute_units)) {
    small_grids += launches;
    add_to(small_grid_ns, total_ns);
    small_grid_groups += sizes->second * static_cast<double>(launches);
  }
}

void OccupancyTotals::merge(const OccupancyTotals& other) {
  std::ranges::transform(weights, other.weights, weights.begin(), std::plus());
  weighted_share += other.weighted_share;
  known_grids += other.known_grids;
  small_grids += other.small_grids;
  add_to(small_grid_ns, other.small_grid_ns);
  small_grid_groups += other.small_grid_groups;
}

std::optional<double> OccupancyTotals::mean() const {
  const double weight = std::accumulate(weights.begin(), weights.end(), 0.0);
  return weight > 0 ? std::optional(weighted_share / weight) : std::nullopt;
}

std::optional<Limiter> OccupancyTotals::limiter() const {
  if (!mean()) {
    return std::nullopt;
  }
  return static_cast<Limiter>(std::ranges::max_element(weights) - weights.begin());
}

}  // namespace kernlap::analyze
