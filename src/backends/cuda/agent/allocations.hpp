// Records the driver's calls that allocate or free memory, with the bytes that they concern.
#pragma once

#include <cstdint>
#include <string_view>

#include "backends/cuda/agent/agent.hpp"

namespace kernlap::cuda_agent::allocations {

/// What a call does to a device's memory, which also tells the order of its parameters.
enum class Effect : std::uint8_t {
  none,
  allocates,          ///< where to put the address or handle, then the bytes
  allocates_pitched,  ///< where to put the address and the pitch, then the width and the height
  frees,              ///< the address or handle
};

/// `name` is CUPTI's, with its version but without "_ptsz". A version that is not listed may have
/// other parameters, so its call is recorded without bytes.
constexpr Effect effect_of(std::string_view name) {
  if (name == "cuMemAlloc_v2" || name == "cuMemAllocManaged" || name == "cuMemAllocAsync" ||
      name == "cuMemAllocFromPoolAsync" || name == "cuMemCreate") {
    return Effect::allocates;
  }
  if (name == "cuMemAllocPitch_v2") {
    return Effect::allocates_pitched;
  }
  if (name == "cuMemFree_v2" || name == "cuMemFreeAsync" || name == "cuMemRelease") {
    return Effect::frees;
  }
  return Effect::none;
}

/// Fills in the bytes and the device of a call that has succeeded. It must also be told of the
/// calls that are not recorded, since a free does not say how much it gives back.
void note(Effect effect, const cupti::CallData& data, record::ApiCall& call);

}  // namespace kernlap::cuda_agent::allocations
