// The helper process through which `kernlap run` learns who else got a signal.
#pragma once

namespace kernlap::base {

/// Tells a signal that was sent to the whole process group from one sent to this process alone.
/// The system does not say which it was, so an idle second member of the group is asked whether it
/// got the signal too. That member also keeps watch while this process is suspended.
class SignalWitness {
 public:
  /// Forks. The caller has one thread, and blocks the signals that it will ask about.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] bool also_got(int signal) const;
  /// Has the witness continue this process once `stopped_pid` runs again or ends. False if there is
  /// no witness to do so.
  [[nodiscard]] bool wake_me_when_running(int stopped_pid) const;

 private:
  int socket_ = -1;
  int pid_ = -1;
};

}  // namespace kernlap::base
