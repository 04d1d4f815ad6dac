#include "base/isolated.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <sstream>
#include <thread>

#include "base/file.hpp"
#include "kernlap/error.hpp"

namespace kernlap::base {
namespace {

/// Each message ends with a zero byte. An empty one says that the work has returned.
[[noreturn]] void work_as_child(const std::function<void(const SendToParent& send)>& work,
                                int message_file) noexcept {
  // A child that hangs must not outlive its parent, and an expected crash should leave no core
  // file.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);

  const SendToParent send = [message_file](const std::string& message) {
    if (write(message_file, message.c_str(), std::strlen(message.c_str()) + 1) < 0) {
      _exit(1);
    }
  };
  work(send);
  send("");
  // The exit handlers belong to the parent, or to libraries that might hang in them.
  _exit(0);
}

/// The child's status; none if it still runs at the limit.
std::optional<int> wait_at_most(pid_t child, std::chrono::nanoseconds limit) {
  const auto began = std::chrono::steady_clock::now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    if (std::chrono::steady_clock::now() - began > limit) {
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return status;
}

std::vector<std::string> read_messages(int message_file) {
  std::string all;
  std::array<char, 4096> part{};
  ssize_t bytes = 0;
  while ((bytes = pread(message_file, part.data(), part.size(), static_cast<off_t>(all.size()))) >
         0) {
    all.append(part.data(), bytes);
  }
  std::vector<std::string> messages;
  std::istringstream stream(all);
  for (std::string message; std::getline(stream, message, '\0');) {
    messages.push_back(message);
  }
  return messages;
}

}  // namespace

IsolatedResult run_isolated(const std::function<void(const SendToParent& send)>& work,
                            std::chrono::nanoseconds time_limit) {
  // Unlike a pipe, a file never blocks the child, and a helper that the child leaves behind cannot
  // keep its reader waiting.
  const int message_file = memfd_create("kernlap", MFD_CLOEXEC);
  // If this signal were ignored, the child's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  const pid_t child = message_file >= 0 ? fork() : -1;
  if (child < 0) {
    const std::string cause = last_error();
    close(message_file);
    throw Error("cannot start a process: " + cause);
  }
  if (child == 0) {
    work_as_child(work, message_file);
  }

  const std::optional<int> status = wait_at_most(child, time_limit);
  if (!status) {
    kill(child, SIGKILL);
    // A process that is stuck inside a kernel driver does not even end by that signal.
    wait_at_most(child, std::chrono::seconds(1));
  }
  IsolatedResult result{.messages = read_messages(message_file)};
  close(message_file);

  if (std::erase(result.messages, "") != 0) {
    result.ending = IsolatedResult::Ending::returned;
  } else if (!status) {
    result.ending = IsolatedResult::Ending::timed_out;
  } else if (WIFSIGNALED(*status)) {
    result.ending = IsolatedResult::Ending::crashed;
    result.cause = strsignal(WTERMSIG(*status));
  } else {
    result.ending = IsolatedResult::Ending::exited;
    result.cause = "exit status " + std::to_string(WEXITSTATUS(*status));
  }
  return result;
}

}  // namespace kernlap::base
