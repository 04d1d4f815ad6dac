#include "cli/output_name.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/process.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cli {
namespace {

namespace fs = std::filesystem;
using base::File;

/// "a.klap" and ".1" give "a.1.klap".
std::string with_tag(const std::string& path, const std::string& tag) {
  const std::string extension = fs::path(path).extension().string();
  return path.substr(0, path.size() - extension.size()) + tag + extension;
}

/// Alone in its job, a process needs no rank in its name: so is the script of a batch job.
bool shares_job(const model::Run& run) {
  for (const char* size :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}) {
    if (const std::string value = base::variable(size); !value.empty()) {
      return run.rank > 0 || (run.rank && value != "1");
    }
  }
  return run.rank.has_value();
}

std::string expand(const std::string& pattern, const model::Run& run) {
  std::string path;
  bool tells_ranks_apart = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char key = pattern[at] == '%' && at + 1 < pattern.size() ? pattern[at + 1] : '\0';
    if (key != 'r' && key != 'h' && key != 'p' && key != '%') {
      path += pattern[at];
      continue;
    }
    ++at;
    path += key == 'r'
                ? std::to_string(run.rank.value_or(0))
                : (key == 'p' ? std::to_string(base::process_id()) : (key == 'h' ? run.host : "%"));
    tells_ranks_apart =
        tells_ranks_apart || key == 'r' || (key == 'p' && pattern.find("%h") != std::string::npos);
  }
  std::error_code error;
  const bool is_device = fs::exists(path, error) && !fs::is_regular_file(path, error);
  return !tells_ranks_apart && !is_device && shares_job(run)
             ? with_tag(path, fmt::format(".rank{}", *run.rank))
             : path;
}

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw Error(fmt::format("{}: cannot write the trace: {}", path, cause));
}

}  // namespace

TraceOutput open_trace_output(const std::optional<std::string>& pattern, const model::Run& run) {
  if (pattern) {
    const std::string path = expand(*pattern, run);
    const bool is_new = !base::exists(path);
    File file(path, File::Mode::overwrite);
    if (!file) {
      refuse(path, base::last_error());
    }
    std::error_code error;
    const bool is_regular = fs::is_regular_file(path, error);
    if (is_regular && !file.try_lock()) {
      refuse(path, "another kernlap is writing it");
    }
    return {path, std::move(file), is_new, is_regular};
  }
  std::string name = fs::path(run.command[0]).filename().string().substr(0, 200);
  name.erase(0, name.find_first_not_of(".-"));
  name = (name.empty() ? "trace" : name) +
         (shares_job(run) ? fmt::format(".rank{}", *run.rank) : "") + ".klap";
  for (int number = 0;; ++number) {
    const std::string path = number == 0 ? name : with_tag(name, fmt::format(".{}", number));
    if (File file(path, File::Mode::create); file) {
      static_cast<void>(file.try_lock());
      return {path, std::move(file), true, true};
    }
    if (const std::string cause = base::last_error(); !base::exists(path)) {
      refuse(path, cause + "; name another file with -o");
    }
  }
}

}  // namespace kernlap::cli
