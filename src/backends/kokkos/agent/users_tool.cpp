#include "backends/kokkos/agent/users_tool.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "backends/agent_files.hpp"
#include "backends/kokkos/names.hpp"
#include "base/process.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::kokkos_agent {
namespace {

bool is_the_agent(const std::string& path) {
  return path.ends_with(backends::AgentFiles::file_name(kokkos::backend_name));
}

std::vector<std::string> tools_in(const char* variable) {
  std::vector<std::string> tools;
  std::istringstream entries(base::variable(variable));
  for (std::string entry; std::getline(entries, entry, ';');) {
    if (!entry.empty()) {
      tools.push_back(entry);
    }
  }
  return tools;
}

base::Library load_users_tool() {
  const std::vector<std::string> tools = tools_in(kokkos::tools_variable);
  const auto agent = std::ranges::find_if(tools, is_the_agent);
  if (tools.end() - agent < 2) {
    return {};
  }
  const std::string& path = agent[1];
  // These are the flags with which Kokkos would have loaded it.
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    const std::string error = dlerror();
    if (record::connect()) {
      record::warn("kokkos_tool_failed", "Your own Kokkos tool could not be loaded: " + error);
    }
    return {};
  }
  return base::Library::loaded(path);
}

base::Library& loaded_tool() {
  static base::Library& tool = *new base::Library(capture::unnoticed(load_users_tool));
  return tool;
}

}  // namespace

const base::Library& users_tool() {
  return loaded_tool();
}

void rejoin_tools() {
  for (const char* variable : {kokkos::tools_variable, kokkos::older_tools_variable}) {
    const std::vector<std::string> tools = tools_in(variable);
    if (tools.empty() || is_the_agent(tools.front())) {
      continue;
    }
    std::string list = base::module_path(reinterpret_cast<void*>(&rejoin_tools));
    for (const std::string& tool : tools) {
      if (!is_the_agent(tool)) {
        list.append(";").append(tool);
      }
    }
    base::set_variable(kokkos::tools_variable, list);
    loaded_tool() = load_users_tool();
    return;
  }
}

/// Kokkos makes the agent's symbols global once its constructors have run. A tool that was loaded
/// later and calls one of its own callbacks would reach the agent's instead.
[[gnu::constructor]] void load_users_tool_early() {
  users_tool();
}

}  // namespace kernlap::kokkos_agent

// Kokkos acts differently once a tool has a callback, for example by tuning. So the agent must have
// those that it does not need only if the user's tool has them. An indirect function does that:
// Kokkos's dlsym gets whatever the resolver returns, which is the tool's own function or null.
using KokkosCallback = void (*)();
#define KERNLAP_PASS_ON(name)                                                                   \
  extern "C" [[gnu::visibility("hidden")]] KokkosCallback kernlap_resolve_##name() {            \
    return reinterpret_cast<KokkosCallback>(kernlap::kokkos_agent::users_tool().symbol(#name)); \
  }                                                                                             \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("kernlap_resolve_" #name)]] void name();

KERNLAP_PASS_ON(kokkosp_finalize_library)
KERNLAP_PASS_ON(kokkosp_parse_args)
KERNLAP_PASS_ON(kokkosp_print_help)
KERNLAP_PASS_ON(kokkosp_allocate_data)
KERNLAP_PASS_ON(kokkosp_deallocate_data)
KERNLAP_PASS_ON(kokkosp_begin_fence)
KERNLAP_PASS_ON(kokkosp_end_fence)
KERNLAP_PASS_ON(kokkosp_dual_view_sync)
KERNLAP_PASS_ON(kokkosp_dual_view_modify)
KERNLAP_PASS_ON(kokkosp_declare_metadata)
KERNLAP_PASS_ON(kokkosp_declare_input_type)
KERNLAP_PASS_ON(kokkosp_declare_output_type)
KERNLAP_PASS_ON(kokkosp_declare_optimization_goal)
KERNLAP_PASS_ON(kokkosp_request_values)
KERNLAP_PASS_ON(kokkosp_begin_context)
KERNLAP_PASS_ON(kokkosp_end_context)
