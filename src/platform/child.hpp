// Running a program as if this process were not there. Only for Linux.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kernlap::platform {

using Variables = std::vector<std::pair<std::string, std::string>>;

/// Runs a program with no input and its output in `log`. Returns its status as a shell gives it.
int run_quietly(const std::vector<std::string>& command, const std::string& log);

/// Closes the descriptors that this process inherited, except for the standard error. Once the
/// program closes its own copy of a pipe, the other end then notices.
void close_inherited_descriptors();

/// The program keeps this process's terminal, streams, process group, limits and signal settings.
/// Make it while this process has one thread: from then on, signals wait for wait() to take them.
class Child {
 public:
  /// Searches PATH as a shell does. `variables` are set for the program only.
  Child(const std::vector<std::string>& command, const Variables& variables);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  struct Failure {
    int status;  ///< as a shell gives it: 127 if not found, 126 if it cannot be run; else 125
    std::string cause;
  };
  /// Why the program did not start.
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }
  [[nodiscard]] std::int64_t pid() const { return pid_; }

  /// Waits for the program's end, and passes on each signal that was sent to this process alone.
  /// While the program is suspended, so is this process, which is how a shell learns of it.
  /// Returns the program's exit status, or 128 + the signal that ended it.
  int wait();

  /// After wait(): if Ctrl-C ended the program, or came after its end, ends this process by the
  /// same signal. A shell stops a loop or a script only when it sees that.
  void end_if_interrupted() const;

  /// After wait(): waits for the processes that the program left behind, until the limit or a
  /// signal to end. Returns "NAME (PID)" for each that still runs.
  std::vector<std::string> wait_for_orphans(std::optional<std::chrono::nanoseconds> limit);

 private:
  void pass_on(int signal, int sender_pid);
  void stop_with_program(int signal) const;

  bool ignores_interrupts_ = false;  ///< as a job does that a script started with &
  bool got_interrupt_ = false;
  bool got_interrupt_after_program_ = false;
  bool program_was_interrupted_ = false;
  std::unique_ptr<class SignalWitness> witness_;
  std::optional<Failure> failure_;
  int pid_ = -1;
};

}  // namespace kernlap::platform
