// Kokkos: it loads the agent as its tool, which turns its labels into zones and kernels' names.
#include "backends/descriptor.hpp"

#include <array>
#include <cstdlib>
#include <sstream>

#include "backends/diagnosis.hpp"
#include "backends/injector.hpp"
#include "backends/kokkos/names.hpp"

namespace kernlap::kokkos {
namespace {

using When = backends::AttachTrigger::When;
/// A Kokkos that is linked statically exports nothing, but it names the variables that it reads.
constexpr std::array attach_triggers{
    backends::AttachTrigger{When::defined, function_of_every_kokkos},
    backends::AttachTrigger{When::overridden, tools_variable},
    backends::AttachTrigger{When::overridden, older_tools_variable}};

void load_agent(backends::Injector& injector) {
  if (!injector.agents().has(backend_name)) {
    return;
  }
  std::string users_tools = injector.value_of(tools_variable);
  if (users_tools.empty()) {
    users_tools = injector.value_of(older_tools_variable);
  }
  std::string tools = injector.listable_path_of(backend_name);
  std::istringstream entries(users_tools);
  for (std::string entry; std::getline(entries, entry, ';');) {
    if (!entry.empty() && !entry.ends_with(backends::AgentFiles::file_name(backend_name))) {
      tools.append(";").append(entry);
    }
  }
  injector.set(tools_variable, tools);
  // Even an empty value counts: it is how users say that their program has an older Kokkos inside.
  if (std::getenv(older_tools_variable) != nullptr) {
    injector.set(older_tools_variable, tools);
  }
}

void check_installation(backends::Diagnosis& diagnosis) {
  if (diagnosis.agents().has(backend_name)) {
    diagnosis.good("the labels of Kokkos become zones, and name its kernels");
  } else {
    diagnosis.bad("this installation lacks its Kokkos agent");
  }
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "Kokkos",
    .load_agent = load_agent,
    .attach_triggers = attach_triggers,
    .check = check_installation,
};

}  // namespace kernlap::kokkos
