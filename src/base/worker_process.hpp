// A child process that answers messages, so that this one survives its crash or hang. Only for
// Linux.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace kernlap::base {

/// One end of a connection that carries whole messages.
class Channel {
 public:
  enum class Status { received, closed, timed_out };

  explicit Channel(int socket) : socket_(socket) {}

  /// Blocks until the message is on its way. If the other end is gone, the next receive() tells.
  void send(std::span<const std::byte> message) const;
  /// `limit` is for the longest silence. Time in which this process was suspended does not count.
  Status receive(std::vector<std::byte>& message, std::chrono::nanoseconds limit) const;

 private:
  Status fill(std::span<std::byte> bytes, std::chrono::nanoseconds limit) const;

  int socket_;
};

/// The child is a copy of this process, so make one only while this process has one thread. It
/// leaves no core file, writes its standard output to the standard error, and ends with its parent.
class WorkerProcess {
 public:
  /// `serve` runs in the child. Throws Error if no process can be started.
  explicit WorkerProcess(const std::function<void(const Channel& parent)>& serve);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] Channel channel() const { return Channel(socket_); }
  /// Kills the child if it still runs. Gives the signal or the exit status that ended it, in words.
  std::string end();

 private:
  int socket_ = -1;
  int pid_ = -1;
};

/// How many processors this process may run on.
unsigned usable_processors();

}  // namespace kernlap::base
