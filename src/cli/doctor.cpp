// `kernlap doctor`, which checks the machine and then lets each back end check itself.
#include <fmt/core.h>

#include <memory>

#include "backends/descriptor.hpp"
#include "base/counters.hpp"
#include "base/folder.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/text/units.hpp"
#include "cli/agents.hpp"
#include "cli/commands.hpp"
#include "cli/isolated_check.hpp"
#include "collect/session.hpp"
#include "report/document.hpp"

namespace kernlap::cli {
namespace {

/// A driver for many GPUs can take most of a minute to start.
constexpr std::int64_t usual_check_limit_ns = 60'000'000'000;

void check_machine(backends::Diagnosis& diagnosis) {
  diagnosis.good(base::best_tick_source() == base::TickSource::cycles
                     ? "host times come from the cycle counter, which the kernel trusts"
                     : "host times come from the monotonic clock; the cycle counter is not in use");
  const base::HardwareCounter counter(base::HardwareCounter::Quantity::cycles);
  if (counter.read()) {
    diagnosis.good("hardware counters can be read");
  } else {
    diagnosis.bad("hardware counters: " + counter.cause());
  }
  const collect::Session session;
  const std::string root = session.path().substr(0, session.path().rfind('/'));
  diagnosis.good(fmt::format("recordings use shared memory in {}, which has {} free", root,
                             base::format_bytes(base::free_bytes(root))));
}

int diagnose(const std::optional<std::string>& time_limit_text) {
  const std::chrono::nanoseconds time_limit(
      base::parse_duration_ns("--time-limit", time_limit_text).value_or(usual_check_limit_ns));
  report::Document document;
  base::ProgressLine progress("Checking");
  const auto add_section = [&](const char* title, void (*check)(backends::Diagnosis&)) {
    progress.begin(fmt::format("Checking {}", title));
    document.emplace_back(report::Heading{title});
    for (const CheckFinding& finding : run_isolated_check(check, installed_agents(), time_limit)) {
      document.emplace_back(
          report::Paragraph{finding.text, finding.is_good ? "ok:" : "no:", !finding.is_good});
    }
  };
  add_section("kernlap " KERNLAP_VERSION, check_machine);
  for (const backends::Descriptor* backend : backends::descriptors()) {
    if (backend->check != nullptr) {
      add_section(backend->title, backend->check);
    }
  }
  progress.wipe();
  std::fputs(report::to_text(document, report::style_for(stdout)).c_str(), stdout);
  return 0;
}

}  // namespace

base::Subcommand doctor_command() {
  const auto time_limit = std::make_shared<std::optional<std::string>>();
  return {.name = "doctor",
          .help = "Show the devices, and which APIs can be recorded on this machine",
          .examples = "  kernlap doctor",
          .options = {{"--time-limit", time_limit.get(), "TIME",
                       "Give up on the check of one API after this time; 1min by default"}},
          .execute = [time_limit] { return diagnose(*time_limit); }};
}

}  // namespace kernlap::cli
