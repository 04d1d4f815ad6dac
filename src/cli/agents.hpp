// Gets the agents of all back ends into the program that `kernlap run` starts.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/descriptor.hpp"
#include "backends/injector.hpp"
#include "base/options/subcommand.hpp"

namespace kernlap::cli {

/// The agents that were installed with this program.
backends::AgentFiles installed_agents();

/// The options of `kernlap run` that concern the agents.
struct AgentOptions {
  bool no_preload = false;
  std::map<const backends::RunFlag*, bool> flags;  ///< whether each back end's flag was given

  void add_to(base::Subcommand& command);
  /// Whether a flag was given that leaves it to the program to start the recording.
  [[nodiscard]] bool start_paused() const;
};

/// The agents of one run.
class RunAgents {
 public:
  /// Prepares the session's folder for them. Throws Error if the installation lacks an agent.
  RunAgents(const std::string& session_folder, const AgentOptions& options);

  /// What to set for the program. The user's own layers and preloads are kept.
  [[nodiscard]] const base::Variables& variables() const { return injector_.variables(); }
  /// After the run, says what the agents could not record, and why.
  [[nodiscard]] std::vector<model::Notice> warnings() const;

 private:
  std::string session_folder_;
  backends::Injector injector_;
};

}  // namespace kernlap::cli
