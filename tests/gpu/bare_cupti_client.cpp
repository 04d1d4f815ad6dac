// The least that any CUPTI client costs: the agent's activities, with the buffers thrown away.
#include <cstdlib>

#include "capture/cuda/agent.hpp"
#include "capture/cuda/cupti_search.hpp"

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  using namespace kernlap::cuda_agent;
  const FoundCupti found = find_cupti();
  if (found.problem_code != nullptr) {
    return 0;
  }
#define KERNLAP_FIND(name) found.library.find(#name, cupti.name);
  KERNLAP_CUPTI_FUNCTIONS(KERNLAP_FIND)
  cupti.cuptiActivityEnableLatencyTimestamps(1);
  cupti.cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, size_t* bytes, size_t* most) {
        *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes = 1 << 20));
        *most = 0;
      },
      [](CUcontext, std::uint32_t, std::uint8_t* buffer, size_t, size_t) { std::free(buffer); });
  cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  for (const CUpti_ActivityKind kind : other_activities) {
    cupti.cuptiActivityEnable(kind);
  }
  return 1;
}
