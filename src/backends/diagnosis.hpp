// Takes the findings of a back end's check. `kernlap doctor` implements it, and checks call it.
#pragma once

#include <string>

#include "backends/agent_files.hpp"
#include "kernlap/error.hpp"

namespace kernlap::backends {

class Diagnosis {
 public:
  virtual ~Diagnosis() = default;

  /// A finding is shown even if the check crashes or hangs afterwards.
  virtual void good(const std::string& finding) = 0;
  virtual void bad(const std::string& finding) = 0;
  /// Names what the check does next, as in "loading the driver". It is shown only if the check
  /// crashes or hangs there.
  virtual void begin_step(const std::string& step) = 0;

  [[nodiscard]] virtual const AgentFiles& agents() const = 0;

  /// Runs a part of a check. An Error that it throws becomes a finding, after `subject`.
  void attempt(auto part, const std::string& subject = "") {
    try {
      part();
    } catch (const Error& error) {
      bad(subject + error.what());
    }
  }
};

}  // namespace kernlap::backends
