#include "base/worker_process.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <thread>
#include <utility>

#include "base/file.hpp"
#include "kernlap/error.hpp"

namespace kernlap::base {
namespace {

void send_all(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes = bytes.subspan(sent);
    } else if (errno != EINTR) {
      return;
    }
  }
}

/// It counts short waits instead of reading a clock, which would run on during a suspension.
bool becomes_readable(int socket, std::chrono::nanoseconds limit) {
  constexpr std::chrono::milliseconds step(50);
  pollfd watched{.fd = socket, .events = POLLIN};
  do {
    if (poll(&watched, 1, step.count()) > 0) {
      return true;
    }
    limit -= step;
  } while (limit.count() > 0);
  return false;
}

[[noreturn]] void serve_as_child(const std::function<void(const Channel& parent)>& serve,
                                 int socket) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  serve(Channel(socket));
  // The exit handlers belong to the parent, or to libraries that might hang in them.
  _exit(0);
}

}  // namespace

void Channel::send(std::span<const std::byte> message) const {
  const std::uint64_t length = message.size();
  send_all(socket_, std::as_bytes(std::span(&length, 1)));
  send_all(socket_, message);
}

Channel::Status Channel::receive(std::vector<std::byte>& message,
                                 std::chrono::nanoseconds limit) const {
  std::uint64_t length = 0;
  const Status status = fill(std::as_writable_bytes(std::span(&length, 1)), limit);
  if (status != Status::received) {
    return status;
  }
  message.resize(length);
  return fill(message, limit);
}

Channel::Status Channel::fill(std::span<std::byte> bytes, std::chrono::nanoseconds limit) const {
  while (!bytes.empty()) {
    if (!becomes_readable(socket_, limit)) {
      return Status::timed_out;
    }
    const ssize_t count = recv(socket_, bytes.data(), bytes.size(), 0);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (count == 0 || errno != EINTR) {
      return Status::closed;
    }
  }
  return Status::received;
}

WorkerProcess::WorkerProcess(const std::function<void(const Channel& parent)>& serve) {
  std::array<int, 2> ends{-1, -1};
  // If this signal were ignored, the child's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    pid_ = fork();
  }
  if (pid_ < 0) {
    const std::string cause = last_error();
    close(ends[0]);
    close(ends[1]);
    throw Error("cannot start a process: " + cause);
  }
  if (pid_ == 0) {
    close(ends[0]);
    serve_as_child(serve, ends[1]);
  }
  close(ends[1]);
  socket_ = ends[0];
}

WorkerProcess::~WorkerProcess() {
  end();
  close(socket_);
}

std::string WorkerProcess::end() {
  const int child = std::exchange(pid_, -1);
  if (child < 0) {
    return {};
  }
  kill(child, SIGKILL);
  // A process that is stuck inside a kernel driver does not even end by that signal.
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    if (std::chrono::steady_clock::now() > give_up) {
      return "its process cannot be ended";
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

unsigned usable_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return std::thread::hardware_concurrency();
  }
  return CPU_COUNT(&allowed);
}

}  // namespace kernlap::base
