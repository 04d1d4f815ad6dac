#include "base/linux/signal_witness.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/file.hpp"

namespace kernlap::base {
namespace {

/// Either asks about a signal, or names a stopped process to watch.
struct WitnessRequest {
  int signal = 0;
  int stopped_pid = 0;
};

bool is_suspended(int pid) {
  // "PID (NAME) STATE ...", where the name may hold anything.
  const std::string status =
      File("/proc/" + std::to_string(pid) + "/stat", File::Mode::read).read_all();
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && status[name_end + 2] == 'T';
}

/// Returns once the parent has something new to say, which it can only when it runs.
void keep_watch(int socket, int stopped_pid) {
  constexpr int period_ms = 20;
  const int parent = getppid();
  for (pollfd request{socket, POLLIN, 0}; poll(&request, 1, period_ms) == 0;) {
    if (!is_suspended(stopped_pid) && is_suspended(parent)) {
      kill(parent, SIGCONT);
      return;
    }
  }
}

[[noreturn]] void testify(int socket) {
  // Under kernlap's name, `pkill kernlap` would look like a signal to the group.
  prctl(PR_SET_NAME, "klap-witness");
  std::memset(program_invocation_name, 0,
              File("/proc/self/cmdline", File::Mode::read).read_all().size());
  for (const std::string& name : list_folder("/proc/self/fd")) {
    if (const int descriptor = std::atoi(name.c_str()); descriptor != socket) {
      close(descriptor);
    }
  }
  for (WitnessRequest request; read(socket, &request, sizeof request) == sizeof request;) {
    if (request.stopped_pid != 0) {
      keep_watch(socket, request.stopped_pid);
      continue;
    }
    const int signal = request.signal;
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    // A batch system signals the members of a job one by one.
    const timespec patience{0, 20'000'000};
    const char got = sigtimedwait(&wanted, nullptr, &patience) == signal ? 1 : 0;
    send(socket, &got, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return;
  }
  pid_ = fork();
  if (pid_ == 0) {
    close(ends[0]);
    testify(ends[1]);
  }
  close(ends[1]);
  socket_ = ends[0];
}

SignalWitness::~SignalWitness() {
  // An open socket proves that the witness lives, and so that the pid is still its own.
  if (pollfd state{socket_, POLLRDHUP, 0}; pid_ > 0 && poll(&state, 1, 0) == 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(socket_);
}

bool SignalWitness::also_got(int signal) const {
  const WitnessRequest question{.signal = signal};
  char answer = 0;
  pollfd reply{socket_, POLLIN, 0};
  constexpr int limit_ms = 2000;
  return send(socket_, &question, sizeof question, MSG_NOSIGNAL) > 0 &&
         poll(&reply, 1, limit_ms) == 1 && read(socket_, &answer, 1) == 1 && answer == 1;
}

bool SignalWitness::wake_me_when_running(int stopped_pid) const {
  const WitnessRequest request{.stopped_pid = stopped_pid};
  return send(socket_, &request, sizeof request, MSG_NOSIGNAL) > 0;
}

}  // namespace kernlap::base
