// OpenMP offload: the runtime loads the agent as its OMPT tool.
#include "backends/descriptor.hpp"

#include <array>

#include "backends/diagnosis.hpp"
#include "backends/injector.hpp"
#include "backends/openmp/names.hpp"

namespace kernlap::openmp {
namespace {

/// Through these the agent can say why nothing came, if the runtime never starts it.
constexpr std::array attach_triggers{
    backends::AttachTrigger{backends::AttachTrigger::When::used, llvm_offload_function},
    backends::AttachTrigger{backends::AttachTrigger::When::used, gcc_offload_function}};

void load_agent(backends::Injector& injector) {
  if (injector.agents().has(backend_name)) {
    injector.list_agent_first(tools_variable, backend_name);
  }
}

void check_installation(backends::Diagnosis& diagnosis) {
  if (diagnosis.agents().has(backend_name)) {
    diagnosis.good(
        "target regions are recorded with LLVM's runtime; GCC's has no interface for it");
  } else {
    diagnosis.bad("this installation lacks its OpenMP agent");
  }
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "OpenMP",
    .load_agent = load_agent,
    .attach_triggers = attach_triggers,
    .check = check_installation,
};

}  // namespace kernlap::openmp
