#include "cli/isolated_check.hpp"

#include <fmt/core.h>

#include "base/isolated.hpp"
#include "base/text/units.hpp"

namespace kernlap::cli {
namespace {

/// The first character of a message from the check's process says what the rest is.
enum class MessageTag : char { good = 'g', bad = 'b', step = 's' };

class ForwardedDiagnosis final : public backends::Diagnosis {
 public:
  ForwardedDiagnosis(const base::SendToParent& send, const backends::AgentFiles& agents)
      : send_(send), agents_(agents) {}

  void good(const std::string& finding) override { forward(MessageTag::good, finding); }
  void bad(const std::string& finding) override { forward(MessageTag::bad, finding); }
  void begin_step(const std::string& step) override { forward(MessageTag::step, step); }
  [[nodiscard]] const backends::AgentFiles& agents() const override { return agents_; }

 private:
  void forward(MessageTag tag, const std::string& text) const {
    send_(static_cast<char>(tag) + text);
  }

  const base::SendToParent& send_;
  const backends::AgentFiles& agents_;
};

}  // namespace

std::vector<CheckFinding> run_isolated_check(void (*check)(backends::Diagnosis& diagnosis),
                                             const backends::AgentFiles& agents,
                                             std::chrono::nanoseconds time_limit) {
  const auto run_check = [&](const base::SendToParent& send) {
    ForwardedDiagnosis diagnosis(send, agents);
    diagnosis.attempt([&] { check(diagnosis); });
  };
  const base::IsolatedResult result = base::run_isolated(run_check, time_limit);

  std::vector<CheckFinding> findings;
  std::string during;
  for (const std::string& message : result.messages) {
    const auto tag = static_cast<MessageTag>(message.front());
    if (tag == MessageTag::step) {
      during = " while " + message.substr(1);
    } else {
      findings.push_back({tag == MessageTag::good, message.substr(1)});
    }
  }

  using Ending = base::IsolatedResult::Ending;
  std::string failure;
  switch (result.ending) {
    case Ending::returned:
      return findings;
    case Ending::crashed:
      failure = fmt::format("the check crashed{} ({})", during, result.cause);
      break;
    case Ending::exited:
      failure = fmt::format("a library ended the check{} ({})", during, result.cause);
      break;
    case Ending::timed_out:
      failure = fmt::format("the check got no answer in {}{} (--time-limit waits longer)",
                            base::format_time(static_cast<double>(time_limit.count())), during);
      break;
  }
  findings.push_back({false, failure + ". A profiled program may meet the same; see that the "
                                       "driver is whole, and that its libraries suit it"});
  return findings;
}

}  // namespace kernlap::cli
