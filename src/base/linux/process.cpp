#include "base/process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/file.hpp"

namespace kernlap::base {

std::uint64_t user_id() {
  return geteuid();
}

std::string executable_path() {
  std::array<char, PATH_MAX> path{};
  return readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 ? path.data() : "";
}

std::string processor_name() {
  const std::string text = File("/proc/cpuinfo", File::Mode::read).read_all();
  const std::size_t colon = text.find(": ", text.find("model name"));
  return colon != std::string::npos ? text.substr(colon + 2, text.find('\n', colon) - colon - 2)
                                    : "CPU";
}

void raise_open_file_limit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

}  // namespace kernlap::base
