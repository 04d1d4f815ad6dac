// How the agents get into a program.
#pragma once

#include <string>

#include "base/child.hpp"
#include "model/progress.hpp"

namespace kernlap::cli {

/// The path of an agent, such as "opencl", beside this program; empty if it is not there.
std::string find_agent(const std::string& name);

/// What to set for the program, keeping the user's own layers and preloads. Throws Error if the
/// installation lacks an agent.
base::Variables agent_variables(const std::string& session, bool preload);

/// After the run: what the agents could not record, and why.
std::vector<model::Notice> agent_warnings(const std::string& session);

}  // namespace kernlap::cli
