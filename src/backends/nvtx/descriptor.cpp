// NVTX: the program's own copy of NVTX loads the agent, which turns its ranges into zones.
#include "backends/descriptor.hpp"

#include "backends/diagnosis.hpp"
#include "backends/injector.hpp"

namespace kernlap::nvtx {
namespace {

constexpr const char* backend_name = "nvtx";

void load_agent(backends::Injector& injector) {
  injector.name_agent_as_only_tool("NVTX_INJECTION64_PATH", backend_name);
}

void check_installation(backends::Diagnosis& diagnosis) {
  if (diagnosis.agents().has(backend_name)) {
    diagnosis.good("NVTX ranges become zones");
  } else {
    diagnosis.bad("NVTX is not captured, as this kernlap was built without its headers");
  }
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "NVTX",
    .load_agent = load_agent,
    .check = check_installation,
};

}  // namespace kernlap::nvtx
