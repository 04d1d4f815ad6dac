#include "platform/process.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "platform/file.hpp"

namespace kernlap::platform {

std::int64_t process_id() {
  return getpid();
}

std::uint64_t user_id() {
  return geteuid();
}

std::string process_name() {
  return program_invocation_short_name;
}

std::string executable_path() {
  std::array<char, PATH_MAX> path{};
  return readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 ? path.data() : "";
}

std::string host_name() {
  utsname names{};
  return uname(&names) == 0 ? names.nodename : "";
}

std::string processor_name() {
  const std::string text = File("/proc/cpuinfo", File::Mode::read).read_all();
  const std::size_t colon = text.find(": ", text.find("model name"));
  return colon != std::string::npos ? text.substr(colon + 2, text.find('\n', colon) - colon - 2)
                                    : "CPU";
}

std::string boot_id() {
  return read_line("/proc/sys/kernel/random/boot_id");
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_variable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

void raise_open_file_limit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace kernlap::platform
