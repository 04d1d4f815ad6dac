// Finds the agents, which are the shared objects that kernlap puts into a profiled program.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/file.hpp"

namespace kernlap::backends {

class AgentFiles {
 public:
  /// `folders` are searched in their order.
  explicit AgentFiles(std::vector<std::filesystem::path> folders) : folders_(std::move(folders)) {}

  static std::string file_name(const std::string& agent) { return "libkernlap_" + agent + ".so"; }

  /// Empty if the agent was not built, or is not installed.
  [[nodiscard]] std::string path_of(const std::string& agent) const {
    for (const std::filesystem::path& folder : folders_) {
      std::string path = (folder / file_name(agent)).lexically_normal().string();
      if (base::exists(path)) {
        return path;
      }
    }
    return {};
  }

  [[nodiscard]] bool has(const std::string& agent) const { return !path_of(agent).empty(); }

  /// Where the agents belong, for messages.
  [[nodiscard]] std::string usual_folder() const {
    return folders_.front().lexically_normal().string();
  }

 private:
  std::vector<std::filesystem::path> folders_;
};

}  // namespace kernlap::backends
