// Matches the user's --arg settings with the parameters that a built kernel turns out to have.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/tuning/plan.hpp"

namespace kernlap::bench::tuning {

/// All that decides what a buffer holds before the first call.
struct BufferRecipe {
  const ElementType* type = nullptr;
  std::uint64_t elements = 0;
  Fill fill = Fill::zero;
  const Array* content = nullptr;  ///< goes before `fill`
  std::size_t seed = 0;

  [[nodiscard]] std::uint64_t bytes() const { return elements * type->bytes; }
  /// A longer buffer begins with the elements of a shorter one. Throws Error if `type` cannot hold
  /// an element of `content`.
  [[nodiscard]] std::vector<std::byte> make() const;
  bool operator==(const BufferRecipe&) const = default;
};

/// Exactly one member is set.
struct BoundArgument {
  std::vector<std::byte> scalar;
  std::optional<BufferRecipe> buffer;
  std::uint64_t local_bytes = 0;
};

/// One for each parameter. Throws an Error that lists what the kernel takes.
std::vector<BoundArgument> bind_arguments(const Plan& plan, const Point& point,
                                          const std::vector<backends::KernelParameter>& parameters,
                                          const WorkSize& local_size);

}  // namespace kernlap::bench::tuning
