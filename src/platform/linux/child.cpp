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

/// The signals that people, shells and batch systems send to end, suspend or continue a process;
/// and SIGCHLD.
sigset_t awaited_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM,
                           SIGXCPU, SIGPWR, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) {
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

/// Lets a signal that is blocked take its default action on this process.
void suffer(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

/// Takes a blocked signal, and returns whether it was pending.
bool take_if_pending(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  const timespec no_time{};
  return sigtimedwait(&only, nullptr, &no_time) == signal;
}

bool is_in_foreground_of_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) {
    return false;
  }
  const bool is_in_foreground = tcgetpgrp(terminal) == getpgrp();
  close(terminal);
  return is_in_foreground;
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

void close_inherited_descriptors() {
  for (const std::string& name : list_folder("/proc/self/fd")) {
    // Every file that this process opens itself is closed on exec.
    const int descriptor = std::atoi(name.c_str());
    if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0) {
      close(descriptor);
    }
  }
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    if (fcntl(stream, F_GETFD) == 0) {
      dup2(nothing, stream);
    }
  }
  close(nothing);
}

Child::Child(const std::vector<std::string>& command, const Variables& variables) {
  sigset_t blocked = awaited_signals();
  sigaddset(&blocked, SIGPIPE);  // a write that fails must not end this process
  sigaddset(&blocked, SIGXFSZ);
  sigset_t inherited_mask;
  pthread_sigmask(SIG_BLOCK, &blocked, &inherited_mask);
  const sighandler_t inherited_action = std::signal(SIGCHLD, SIG_DFL);
  struct sigaction on_interrupt {};
  sigaction(SIGINT, nullptr, &on_interrupt);
  ignores_interrupts_ = on_interrupt.sa_handler == SIG_IGN;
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

void Child::pass_on(int signal, int sender_pid) {
  got_interrupt_ = got_interrupt_ || signal == SIGINT;
  if (sender_pid == witness_->pid()) {
    return;  // it has woken this process, as the program runs again
  }
  const bool reached_program = witness_->also_got(signal) && getpgid(pid_) == getpgrp();
  if (!reached_program && sender_pid != pid_) {
    kill(pid_, signal);
  }
}

void Child::stop_with_program(int signal) const {
  // Without the witness, a SIGCONT sent to the program alone would leave this process stopped.
  if (witness_->wake_me_when_running(pid_)) {
    suffer(signal);
  }
}

int Child::wait() {
  const sigset_t awaited = awaited_signals();
  for (;;) {
    int status = 0;
    for (pid_t changed = 0; (changed = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (changed == pid_ && WIFSTOPPED(status)) {
        stop_with_program(WSTOPSIG(status));
      } else if (changed == pid_) {
        witness_.reset();
        program_was_interrupted_ = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
        got_interrupt_ = take_if_pending(SIGINT) || got_interrupt_;
        return as_shell_status(status);
      }
    }
    siginfo_t sent{};
    if (const int signal = sigwaitinfo(&awaited, &sent); signal > 0 && signal != SIGCHLD) {
      pass_on(signal, sent.si_pid);
    }
  }
}

void Child::end_if_interrupted() const {
  // A program that reads Ctrl-C as a key interrupts itself, and no signal comes here.
  const bool key_ended_program =
      program_was_interrupted_ && (got_interrupt_ || is_in_foreground_of_terminal());
  // Alone, a Ctrl-C after the program's end would have reached the shell's next command.
  if (key_ended_program || got_interrupt_after_program_ ||
      (!ignores_interrupts_ && take_if_pending(SIGINT))) {
    std::fflush(nullptr);
    suffer(SIGINT);
  }
}

std::vector<std::string> Child::wait_for_orphans(std::optional<std::chrono::nanoseconds> limit) {
  const sigset_t awaited = awaited_signals();
  const auto began = std::chrono::steady_clock::now();
  while (reap_ended_children()) {
    const timespec slice{0, 20'000'000};
    const int signal = sigtimedwait(&awaited, nullptr, &slice);
    // A wait without a limit is one that the user asked for, and Ctrl-C is the way to end it.
    if (signal == SIGINT && limit && !ignores_interrupts_) {
      got_interrupt_after_program_ = true;
    }
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT ||
        (limit && std::chrono::steady_clock::now() - began > *limit)) {
      return reap_ended_children() ? describe_children() : std::vector<std::string>{};
    }
  }
  return {};
}

}  // namespace kernlap::platform
