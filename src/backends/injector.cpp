#include "backends/injector.hpp"

#include <algorithm>
#include <sstream>

#include "backends/descriptor.hpp"
#include "base/process.hpp"
#include "kernlap/error.hpp"

namespace kernlap::backends {

Injector::Injector(AgentFiles agents, std::optional<std::string> session_folder, bool may_preload)
    : agents_(std::move(agents)),
      session_folder_(std::move(session_folder)),
      may_preload_(may_preload) {}

Injector Injector::for_program(AgentFiles agents, std::string session_folder, bool may_preload) {
  return {std::move(agents), std::move(session_folder), may_preload};
}

Injector Injector::for_this_process(AgentFiles agents) {
  return {std::move(agents), std::nullopt, /*may_preload=*/false};
}

std::string Injector::listable_path_of(const std::string& agent) const {
  std::string path = agents_.path_of(agent);
  if (path.empty()) {
    throw Error(AgentFiles::file_name(agent) + " is not in " + agents_.usual_folder() +
                "; reinstall kernlap");
  }
  if (!session_folder_ || path.find_first_of(" :;$") == std::string::npos) {
    return path;
  }
  // A list such as LD_PRELOAD cannot quote these characters, so a link leads to the agent's folder.
  const std::string link = *session_folder_ + "/lib";
  std::error_code made_for_an_earlier_agent;
  std::filesystem::create_directory_symlink(std::filesystem::path(path).parent_path(), link,
                                            made_for_an_earlier_agent);
  return link + '/' + AgentFiles::file_name(agent);
}

bool Injector::list_agent_first(const char* variable, const std::string& agent) {
  const std::string file_name = AgentFiles::file_name(agent);
  const std::string old_list = value_of(variable);
  if (!replaces_other_agents() && old_list.find(file_name) != std::string::npos) {
    return false;
  }
  std::string list = listable_path_of(agent);
  std::istringstream entries(old_list);
  for (std::string entry; std::getline(entries, entry, ':');) {
    // Spaces also separate the entries of LD_PRELOAD, so an entry with one may hold a user's tool.
    const bool is_same_agent = entry.ends_with(file_name) && entry.find(' ') == std::string::npos;
    if (!is_same_agent) {
      list.append(":").append(entry);
    }
  }
  set(variable, list);
  return true;
}

void Injector::name_agent_as_only_tool(const char* variable, const std::string& agent) {
  const std::string tool = value_of(variable);
  if (!tool.empty() && tool.find(AgentFiles::file_name(agent)) == std::string::npos) {
    warnings_.push_back({"other_tool", std::string(variable) + " names another tool, " + tool +
                                           ", so what it gets is not recorded. Unset it."});
  } else if (agents_.has(agent) && (tool.empty() || replaces_other_agents())) {
    set(variable, listable_path_of(agent));
  }
}

void Injector::preload_agent(const std::string& agent) {
  if (may_preload_) {
    list_agent_first("LD_PRELOAD", agent);
    // AddressSanitizer would refuse to start, as its own library no longer comes first.
    list_first("ASAN_OPTIONS", "verify_asan_link_order=0");
  }
}

void Injector::list_attach_triggers(std::span<const Descriptor* const> backends) {
  if (!may_preload_) {
    return;
  }
  std::string list;
  for (const Descriptor* backend : backends) {
    for (const AttachTrigger& trigger : backend->attach_triggers) {
      if (agents_.has(backend->name)) {
        list.append(list.empty() ? "" : ":").append(1, static_cast<char>(trigger.when));
        list.append(trigger.symbol).append("=").append(listable_path_of(backend->name));
      }
    }
  }
  set(attach_variable, list);
}

void Injector::list_first(const char* variable, const std::string& entry) {
  const std::string list = value_of(variable);
  if (list.empty()) {
    set(variable, entry);
  } else if ((list + ':').starts_with(entry + ':')) {
    set(variable, list);
  } else {
    set(variable, entry + ':' + list);
  }
}

void Injector::set(const char* variable, const std::string& value) {
  std::erase_if(variables_, [&](const auto& earlier) { return earlier.first == variable; });
  variables_.emplace_back(variable, value);
}

std::string Injector::value_of(const char* variable) const {
  for (const auto& [name, value] : variables_) {
    if (name == variable) {
      return value;
    }
  }
  return base::variable(variable);
}

}  // namespace kernlap::backends
