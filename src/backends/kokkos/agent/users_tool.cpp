#include "backends/kokkos/agent/users_tool.hpp"

#include <dlfcn.h>

#include <string>

#include "backends/kokkos/names.hpp"
#include "base/process.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::kokkos_agent {
namespace {

base::Library load_users_tool() {
  const std::string tools = base::variable(kokkos::tools_variable);
  const std::size_t semicolon = tools.find(';');
  if (semicolon == std::string::npos) {
    return {};
  }
  const std::string path =
      tools.substr(semicolon + 1, tools.find(';', semicolon + 1) - semicolon - 1);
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

}  // namespace

const base::Library& users_tool() {
  static const base::Library& tool = *new base::Library(capture::unnoticed(load_users_tool));
  return tool;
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
