#include "cli/agents.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "backends/library_watch.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "record/layout.hpp"

namespace kernlap::cli {
namespace {

/// A program that loads this writes its zones in a layout that today's collector does not read.
constexpr const char* first_releases_runtime = "libkernlap_runtime.so.1";

/// On a full disk the list stays empty. The run then only lacks these warnings, and has another
/// which says that there is no room for rings.
void write_watch_list(const std::string& session_folder) {
  std::ofstream list(session_folder + backends::watch_list_file);
  list << first_releases_runtime << '\n';
  for (const backends::Descriptor* backend : backends::descriptors()) {
    for (const char* library : backend->telltale_libraries) {
      list << library << '\n';
    }
  }
}

std::vector<std::string> seen_libraries(const std::string& session_folder,
                                        const backends::Descriptor& backend) {
  std::vector<std::string> seen;
  for (const char* library : backend.telltale_libraries) {
    if (base::exists(session_folder + backends::seen_library_prefix + library)) {
      seen.emplace_back(library);
    }
  }
  return seen;
}

}  // namespace

backends::AgentFiles installed_agents() {
  const auto own_folder = std::filesystem::path(base::executable_path()).parent_path();
  // The second folder is that of a build tree.
  return backends::AgentFiles({own_folder / KERNLAP_BIN_TO_LIB, own_folder / "../lib"});
}

void AgentOptions::add_to(base::Subcommand& command) {
  command.options.push_back(
      {"--no-preload", &no_preload, "",
       "Leave LD_PRELOAD alone; HIP is then not recorded, and OpenCL only through layers"});
  for (const backends::Descriptor* backend : backends::descriptors()) {
    for (const backends::RunFlag& flag : backend->run_flags) {
      command.options.push_back({flag.name, &flags[&flag], "", flag.help});
    }
  }
}

bool AgentOptions::start_paused() const {
  return std::ranges::any_of(flags, [](const auto& entry) {
    const auto& [flag, is_given] = entry;
    return is_given && flag->starts_paused;
  });
}

RunAgents::RunAgents(const std::string& session_folder, const AgentOptions& options)
    : session_folder_(session_folder),
      injector_(backends::Injector::for_program(installed_agents(), session_folder,
                                                !options.no_preload)) {
  injector_.set(record::session_variable, session_folder);
  for (const backends::Descriptor* backend : backends::descriptors()) {
    if (backend->load_agent != nullptr) {
      backend->load_agent(injector_);
    }
  }
  injector_.list_attach_triggers(backends::descriptors());
  for (const auto& [flag, is_given] : options.flags) {
    if (is_given) {
      injector_.set(flag->variable, "1");
    }
  }
  write_watch_list(session_folder);
}

std::vector<model::Notice> RunAgents::warnings() const {
  std::vector<model::Notice> all = injector_.warnings();
  if (base::exists(session_folder_ + backends::seen_library_prefix + first_releases_runtime)) {
    all.push_back({"older_library",
                   "The program loads the libkernlap of an earlier release, so its zones, timers "
                   "and counters are not in this trace. Its kernels are. Put this release's "
                   "library first in LD_LIBRARY_PATH, or link the program anew."});
  }
  std::ifstream failure(session_folder_ + backends::attach_failure_file);
  if (std::string reason; std::getline(failure, reason)) {
    all.push_back({"agent_failed", "An agent of kernlap's could not be loaded: " + reason});
  }
  for (const backends::Descriptor* backend : backends::descriptors()) {
    const std::vector<std::string> seen = seen_libraries(session_folder_, *backend);
    if (!seen.empty() && backend->warnings_after_run != nullptr) {
      std::ranges::move(backend->warnings_after_run(seen, injector_.agents()),
                        std::back_inserter(all));
    }
  }
  return all;
}

}  // namespace kernlap::cli
