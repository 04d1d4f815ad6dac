#include "platform/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "platform/file.hpp"
#include "platform/folder.hpp"
#include "platform/linux/signal_witness.hpp"
#include "platform/process.hpp"

namespace kernlap::platform {
namespace {

/// The signals that people and batch systems send, and that end a process by default; and SIGCHLD.
sigset_t awaited_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGPWR}) {
    sigaddset(&set, signal);
  }
  for (int signal = SIGRTMIN; signal < SIGRTMAX; ++signal) {
    sigaddset(&set, signal);
  }
  sigaddset(&set, SIGCHLD);
  return set;
}

[[noreturn]] void become(const std::vector<std::string>& command, const Variables& variables,
                         int error_pipe) {
  for (const auto& [name, value] : variables) {
    set_variable(name.c_str(), value);
  }
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int cause = errno;
  _exit(write(error_pipe, &cause, sizeof cause) > 0 ? 127 : 125);
}

int as_shell_status(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/// Whether any child is left.
bool reap_ended_children() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

std::vector<std::string> describe_children() {
  std::vector<std::string> children;
  for (const std::string& pid : list_folder("/proc")) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string status = File("/proc/" + pid + "/stat", File::Mode::read).read_all();
    const std::size_t open = status.find('(');
    const std::size_t close = status.rfind(") ");
    if (close != std::string::npos && close + 4 < status.size() &&
        std::atoi(&status[close + 4]) == getpid()) {
      children.push_back(status.substr(open + 1, close - open - 1) + " (" + pid + ")");
    }
  }
  return children;
}

}  // namespace

int run_quietly(const std::vector<std::string>& command, const std::string& log) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t pid = fork();
  if (pid == 0) {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    become(command, {}, -1);
  }
  int status = 0;
  return pid > 0 && waitpid(pid, &status, 0) == pid ? as_shell_status(status) : 125;
}

Child::Child(const std::vector<std::string>& command, const Variables& variables) {
  sigset_t blocked = awaited_signals();
  sigaddset(&blocked, SIGPIPE);  // a write that fails must not end this process
  sigaddset(&blocked, SIGXFSZ);
  sigset_t inherited_mask;
  pthread_sigmask(SIG_BLOCK, &blocked, &inherited_mask);
  const sighandler_t inherited_action = std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  witness_ = std::make_unique<SignalWitness>();

  std::array<int, 2> error_pipe{};
  pid_ = pipe2(error_pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid_ < 0) {
    failure_ = {125, last_error()};
    return;
  }
  if (pid_ == 0) {
    std::signal(SIGCHLD, inherited_action);
    pthread_sigmask(SIG_SETMASK, &inherited_mask, nullptr);
    become(command, variables, error_pipe[1]);
  }
  close(error_pipe[1]);
  if (int cause = 0; read(error_pipe[0], &cause, sizeof cause) == sizeof cause) {
    waitpid(pid_, nullptr, 0);
    errno = cause;
    failure_ = {cause == ENOENT ? 127 : 126, last_error()};
  }
  close(error_pipe[0]);
}

Child::~Child() = default;

int Child::wait() {
  const sigset_t awaited = awaited_signals();
  for (;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == pid_) {
        witness_.reset();
        return as_shell_status(status);
      }
    }
    siginfo_t sent{};
    const int signal = sigwaitinfo(&awaited, &sent);
    if (signal < 0 || signal == SIGCHLD) {
      continue;
    }
    const bool reached_it = witness_->also_got(signal) && getpgid(pid_) == getpgrp();
    if (!reached_it && sent.si_pid != pid_) {
      kill(pid_, signal);
    }
  }
}

std::vector<std::string> Child::wait_for_orphans(std::optional<std::chrono::nanoseconds> limit) {
  const sigset_t awaited = awaited_signals();
  const auto began = std::chrono::steady_clock::now();
  while (reap_ended_children()) {
    const timespec slice{0, 20'000'000};
    const int signal = sigtimedwait(&awaited, nullptr, &slice);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT ||
        (limit && std::chrono::steady_clock::now() - began > *limit)) {
      return reap_ended_children() ? describe_children() : std::vector<std::string>{};
    }
  }
  return {};
}

}  // namespace kernlap::platform
