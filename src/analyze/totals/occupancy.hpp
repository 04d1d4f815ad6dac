// Works out how much of a device a kernel's launches can fill, from their sizes and resources.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/catalog.hpp"

namespace kernlap::analyze {

/// What keeps a compute unit from holding more work-items of a kernel.
enum class Limiter : std::uint8_t { none, group_size, groups, registers, shared_memory };
std::string_view to_string(Limiter limiter);

struct Occupancy {
  double share = 0;  ///< of the work-items that a compute unit can hold
  Limiter limiter = Limiter::none;
};

/// The most that a launch's resources allow. None where they or the unit's limits are unknown.
std::optional<Occupancy> occupancy_of(const model::Site& site, const model::UnitLimits& unit);

/// The occupancy of a kernel's timed launches, each weighted by its time.
struct OccupancyTotals {
  std::array<double, 5> weights{};  ///< by Limiter
  double weighted_share = 0;
  std::uint64_t known_grids = 0;  ///< launches of which the groups and the compute units are known
  std::uint64_t small_grids = 0;  ///< of those, the ones with fewer groups than compute units
  std::int64_t small_grid_ns = 0;
  double small_grid_groups = 0;  ///< the sum of their groups

  void add(const model::Site& site, const model::Device& device, std::uint64_t launches,
           std::int64_t total_ns);
  void merge(const OccupancyTotals& other);

  [[nodiscard]] std::optional<double> mean() const;
  /// That of the launches with the most time.
  [[nodiscard]] std::optional<Limiter> limiter() const;
};

}  // namespace kernlap::analyze
