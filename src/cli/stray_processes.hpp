// Notices processes of the program that have a device's library but none of kernlap's variables, as
// after `env -i`. They load no agent, so they can only be seen from outside.
#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "model/progress.hpp"

namespace kernlap::cli {

/// It looks now and then, on a thread of its own, and so may miss a short process.
class StrayProcesses {
 public:
  explicit StrayProcesses(std::string session_folder);
  StrayProcesses(const StrayProcesses&) = delete;
  StrayProcesses& operator=(const StrayProcesses&) = delete;
  ~StrayProcesses() { stop(); }

  /// Stops looking, and tells of what was seen.
  std::vector<model::Notice> take_warnings();

 private:
  void stop();
  void watch();
  void look_below(const std::string& pid);
  [[nodiscard]] bool is_stray(const std::string& pid) const;

  std::string session_folder_;
  std::set<std::string> found_;  ///< each as "NAME (PID)"
  std::atomic<std::uint32_t> is_stopping_ = 0;
  std::thread thread_;
};

}  // namespace kernlap::cli
