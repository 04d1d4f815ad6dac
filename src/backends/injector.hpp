// Works out the environment variables that make a program load the agents.
//
// Each back end's `load_agent` says here which variables its API reads. `kernlap run` then gives
// the result to the program that it starts, and the library sets it in its own process.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/agent_files.hpp"
#include "base/child.hpp"
#include "model/progress.hpp"

namespace kernlap::backends {

struct Descriptor;

class Injector {
 public:
  /// For a program that `kernlap run` is about to start. An agent that the environment names
  /// already belongs to an outer run, which may be of another installation, so it is replaced.
  static Injector for_program(AgentFiles agents, std::string session_folder, bool may_preload);
  /// For this process. An agent that the environment names already belongs to the `kernlap run`
  /// that started the process, so it stays. It is too late to preload anything.
  static Injector for_this_process(AgentFiles agents);

  /// For a variable that lists tools between colons: puts the agent before the user's own. Returns
  /// false if it leaves the variable alone. Throws Error if the installation lacks the agent.
  bool list_agent_first(const char* variable, const std::string& agent);
  /// For a variable that names a single tool: names the agent, if the installation has it. Another
  /// tool of the user's keeps its place, and a warning says so.
  void name_agent_as_only_tool(const char* variable, const std::string& agent);
  /// Has the dynamic linker load the agent into every process, unless preloading is ruled out.
  /// Throws Error if the installation lacks the agent.
  void preload_agent(const std::string& agent);
  /// Has the preload follow the back ends' `attach_triggers`, unless preloading is ruled out.
  void list_attach_triggers(std::span<const Descriptor* const> backends);

  /// For a variable that lists anything else between colons, such as folders or names.
  void list_first(const char* variable, const std::string& entry);
  void set(const char* variable, const std::string& value);
  /// The value that the program would get as things stand; empty if it would get none.
  [[nodiscard]] std::string value_of(const char* variable) const;
  /// A path to the agent that may stand in a list. Throws Error if the installation lacks it.
  [[nodiscard]] std::string listable_path_of(const std::string& agent) const;

  [[nodiscard]] const AgentFiles& agents() const { return agents_; }
  /// All that is to be set.
  [[nodiscard]] const base::Variables& variables() const { return variables_; }
  /// They say which agents could not be put in place.
  [[nodiscard]] const std::vector<model::Notice>& warnings() const { return warnings_; }

 private:
  Injector(AgentFiles agents, std::optional<std::string> session_folder, bool may_preload);

  [[nodiscard]] bool replaces_other_agents() const { return session_folder_.has_value(); }

  AgentFiles agents_;
  std::optional<std::string> session_folder_;  ///< none when the target is this process
  bool may_preload_;
  base::Variables variables_;
  std::vector<model::Notice> warnings_;
};

}  // namespace kernlap::backends
