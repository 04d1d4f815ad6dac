// On other systems, this takes the place of the commands that start programs or load agents.
#include "cli/commands.hpp"
#include "cli/compare_programs.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cli {
namespace {

constexpr const char* record_inside = "record from inside the program with kernlap::Recorder";

[[noreturn]] void refuse(const std::string& what, const std::string& instead) {
  throw Error("`kernlap " + what + "` needs Linux; here, " + instead);
}

base::Subcommand linux_only(const std::string& name, const char* instead, int error_status = 2) {
  return {.name = name,
          .help = "Needs Linux",
          .execute = [=]() -> int { refuse(name, instead); },
          .error_status = error_status,
          .ignores_arguments = true};
}

}  // namespace

base::Subcommand run_command() {
  return linux_only("run", record_inside, 125);
}

base::Subcommand open_command() {
  return linux_only("open", "export the timeline, and open that file in Perfetto");
}

base::Subcommand pause_command() {
  return linux_only("pause", "call kernlap::pause()");
}

base::Subcommand resume_command() {
  return linux_only("resume", "call kernlap::resume()");
}

base::Subcommand bench_command() {
  return linux_only("bench", "time the kernel with a timer of the library");
}

base::Subcommand doctor_command() {
  return linux_only("doctor", "a timer that cannot work says why when it is made");
}

compare::Comparison compare_programs(const std::vector<std::string>& /*commands*/,
                                     const std::optional<std::string>& /*rounds*/,
                                     const compare::ComparisonRules& /*rules*/,
                                     const compare::Gate& /*gate*/) {
  refuse("compare --run", "compare result files");
}

}  // namespace kernlap::cli
