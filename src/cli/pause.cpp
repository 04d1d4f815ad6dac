// `kernlap pause` and `kernlap resume`.
#include <fmt/core.h>

#include <memory>

#include "base/options/values.hpp"
#include "base/process.hpp"
#include "base/text/escaping.hpp"
#include "cli/commands.hpp"
#include "collect/session.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cli {
namespace {

record::Control& control_in(const base::Mapping& mapping) {
  return *reinterpret_cast<record::Control*>(mapping.bytes().data());
}

int switch_recording(const std::optional<std::string>& pid_text, bool paused) {
  const std::int64_t pid = pid_text ? base::parse_count("PID", *pid_text) : 0;
  const std::string own = base::variable(record::session_variable);
  std::vector<base::Mapping> found;
  std::string pids;
  for (const std::string& session :
       pid == 0 && !own.empty() ? std::vector{own} : collect::live_sessions()) {
    base::Mapping mapping = record::map_control(session);
    if (mapping && (pid == 0 || pid == control_in(mapping).collector_pid ||
                    pid == control_in(mapping).program_pid)) {
      pids += fmt::format(" {}", control_in(mapping).program_pid.load());
      found.push_back(std::move(mapping));
    }
  }
  if (found.empty()) {
    throw Error(
        pid == 0
            ? "you have no `kernlap run` running"
            : fmt::format("process {} is neither a `kernlap run` of yours nor the program of one",
                          pid));
  }
  if (found.size() > 1) {
    throw Error("several programs are being profiled; name one of these pids:" + pids);
  }
  control_in(found[0]).set_paused(paused);
  if (pid == 0 && own.empty()) {  // the user has not said which program, and must learn it
    const std::int64_t program = control_in(found[0]).program_pid;
    fmt::print(stderr, "kernlap: {} the recording of process {} ({})\n",
               paused ? "paused" : "resumed", program,
               base::printable(base::read_line(fmt::format("/proc/{}/comm", program))));
  }
  return 0;
}

base::Subcommand switch_command(const std::string& name, const char* help, bool paused) {
  const auto pid = std::make_shared<std::optional<std::string>>();
  return {.name = name,
          .help = help,
          .examples = fmt::format("  kernlap {0}\n  kernlap {0} 4711", name),
          .options =
              {{"pid", pid.get(), "PID",
                "The process id of kernlap or of its program; needed only if several are running"}},
          .execute = [pid, paused] { return switch_recording(*pid, paused); }};
}

}  // namespace

base::Subcommand pause_command() {
  return switch_command("pause", "Pause the recording of a running program", true);
}

base::Subcommand resume_command() {
  return switch_command("resume", "Resume a paused recording", false);
}

}  // namespace kernlap::cli
