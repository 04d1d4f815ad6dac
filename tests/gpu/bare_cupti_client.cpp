// The least that any CUPTI client costs: the agent's kinds of record, with the buffers thrown away.
#include <cstdlib>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/cupti_search.hpp"

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  namespace cupti = kernlap::cupti;
  const kernlap::cuda_agent::FoundCupti found = kernlap::cuda_agent::find_cupti();
  if (!found.is_usable) {
    return 0;
  }
  found.functions.register_buffers(
      [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
        *bytes = 1 << 20;
        *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
        *max_records = 0;
      },
      [](cupti::Context, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t) {
        std::free(buffer);
      });
  found.functions.enable_records(cupti::RecordKind::concurrent_kernel);
  for (const cupti::RecordKind kind : kernlap::cuda_agent::other_record_kinds) {
    found.functions.enable_records(kind);
  }
  return 1;
}
