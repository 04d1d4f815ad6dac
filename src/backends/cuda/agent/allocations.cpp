#include "backends/cuda/agent/allocations.hpp"

#include <atomic>

#include "backends/cuda/agent/call_parameters.hpp"
#include "capture/handle_states.hpp"

namespace kernlap::cuda_agent::allocations {
namespace {

struct KnownAllocation {
  std::atomic<std::int64_t> bytes = 0;
  std::atomic<record::Id> device = 0;
};
/// By address, or by the handle that cuMemCreate gave.
constinit capture::HandleStates<KnownAllocation> known_allocations;

/// The parameters that are read here all have the size of a pointer.
void* parameter(const cupti::CallData& data, std::size_t index) {
  return cupti::pointer_at(data.parameters, index * sizeof(void*));
}

void* output(const cupti::CallData& data, std::size_t index) {
  return cupti::pointer_at(parameter(data, index), 0);
}

std::int64_t as_count(void* word) {
  return reinterpret_cast<std::intptr_t>(word);
}

}  // namespace

void note(Effect effect, const cupti::CallData& data, record::ApiCall& call) {
  if (effect == Effect::none) {
    return;
  }
  if (effect == Effect::frees) {
    if (KnownAllocation* known = known_allocations.find(parameter(data, 0))) {
      call.bytes = -known->bytes.exchange(0);
      call.device = known->device;
    }
    return;
  }
  call.bytes = effect == Effect::allocates
                   ? as_count(parameter(data, 1))
                   : as_count(output(data, 1)) * as_count(parameter(data, 3));
  call.device = device_of(data.context);
  if (KnownAllocation* known = known_allocations.find_or_add(output(data, 0))) {
    known->bytes = call.bytes;
    known->device = call.device;
  }
}

}  // namespace kernlap::cuda_agent::allocations
