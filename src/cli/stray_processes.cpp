#include "cli/stray_processes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <sstream>
#include <system_error>

#include "backends/descriptor.hpp"
#include "base/file.hpp"
#include "base/folder.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"
#include "record/layout.hpp"

namespace kernlap::cli {
namespace {

/// Empty if the process has ended, or may not be read.
std::string read_of_process(const std::string& pid, const std::string& file) {
  return base::File(fmt::format("/proc/{}/{}", pid, file), base::File::Mode::read).read_all();
}

std::int64_t thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

bool has_session_variable(const std::string& pid) {
  return read_of_process(pid, "environ").find(record::session_variable) != std::string::npos;
}

bool names_a_device_library(const std::string& maps) {
  return std::ranges::any_of(backends::descriptors(), [&](const backends::Descriptor* backend) {
    return std::ranges::any_of(backend->telltale_libraries, [&](const char* library) {
      return maps.find(library) != std::string::npos;
    });
  });
}

}  // namespace

StrayProcesses::StrayProcesses(std::string session_folder)
    : session_folder_(std::move(session_folder)) {
  try {
    base::with_signals_blocked([this] { thread_ = std::thread(&StrayProcesses::watch, this); });
  } catch (const std::system_error&) {
    is_stopping_ = 1;  // The program has started, and is recorded just as well without this.
  }
}

void StrayProcesses::stop() {
  if (thread_.joinable()) {
    is_stopping_ = 1;
    base::wake_all(is_stopping_);
    thread_.join();
  }
}

void StrayProcesses::watch() {
  using namespace std::chrono_literals;
  // However many threads the program has, looking takes at most a 200th of the time.
  for (std::chrono::nanoseconds rest = 50ms; is_stopping_ == 0;) {
    base::wait_on(is_stopping_, 0, rest);
    const std::int64_t began_ns = thread_cpu_ns();
    try {
      look_below(std::to_string(base::process_id()));
    } catch (const std::exception&) {
      return;  // Out of memory, the recording matters more than this warning.
    }
    rest = std::max<std::chrono::nanoseconds>(50ms, 200ns * (thread_cpu_ns() - began_ns));
  }
}

void StrayProcesses::look_below(const std::string& pid) {
  constexpr std::size_t most_found = 1024;
  for (const std::string& thread : base::list_folder(fmt::format("/proc/{}/task", pid))) {
    std::istringstream children(read_of_process(pid, fmt::format("task/{}/children", thread)));
    for (std::string child; children >> child && found_.size() < most_found;) {
      if (is_stray(child)) {
        const std::string name = read_of_process(child, "comm");
        found_.insert(fmt::format("{} ({})", name.substr(0, name.find('\n')), child));
      }
      look_below(child);
    }
  }
}

bool StrayProcesses::is_stray(const std::string& pid) const {
  if (has_session_variable(pid)) {
    return false;
  }
  // A process that has written its title over its environment still has the agents.
  const std::string maps = read_of_process(pid, "maps");
  const bool has_agent =
      maps.find("libkernlap_preload") != std::string::npos ||
      maps.find(session_folder_.substr(session_folder_.rfind('/'))) != std::string::npos;
  // During an exec the environment reads as empty, so it is read again.
  return names_a_device_library(maps) && !has_agent && !has_session_variable(pid);
}

std::vector<model::Notice> StrayProcesses::take_warnings() {
  stop();
  if (found_.empty()) {
    return {};
  }
  return {{"session_out_of_reach",
           fmt::format("Nothing of process {}{} was recorded or counted: it has a device's "
                       "library, but was started without kernlap's variables. --env-file gives "
                       "those to pass on.",
                       *found_.begin(),
                       found_.size() > 1 ? fmt::format(" and {} more", found_.size() - 1) : "")}};
}

}  // namespace kernlap::cli
