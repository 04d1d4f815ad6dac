#pragma once

#include "kernlap/detail/standard.hpp"

namespace kernlap {

/// Lets a Recorder or a KernelInstrument see kernels without `kernlap run`. It must come before the
/// program's first OpenCL or CUDA call, and sets environment variables, so also before its threads.
/// A program that constructs either class calls it before main by itself.
KERNLAP_API void capture_kernels() noexcept;

namespace detail {
struct CaptureIsSetUp {};
/// A template, so that only a program which uses it has it.
template <class Unused>
inline const CaptureIsSetUp captures_kernels = (capture_kernels(), CaptureIsSetUp());
}  // namespace detail

/// A kernel, a sort of transfer, or a zone. A time that could not be measured is empty.
struct SummaryRow {
  std::string name;    ///< of a zone, its path: "conv1/im2col"
  std::string device;  ///< empty for a zone
  std::uint64_t count = 0;
  std::uint64_t timed = 0;
  std::optional<Duration> total;
  std::optional<Duration> min;
  std::optional<Duration> median;
  std::optional<Duration> p99;
  std::optional<Duration> max;
  std::optional<Duration> self;         ///< of a zone: not in a zone inside it
  std::optional<Duration> device_time;  ///< of a zone: of all that was enqueued inside it
};

struct Summary {
  std::vector<SummaryRow> kernels;  ///< the longest first
  std::vector<SummaryRow> transfers;
  std::vector<SummaryRow> zones;
  std::uint64_t dropped = 0;  ///< events that are in no row
  std::vector<std::string> warnings;
  std::string table;  ///< as `kernlap report` prints it
  std::string json;   ///< as `kernlap report --format json` does
};

/// Records this process's zones and kernels, from now until stop(), on a thread of its own. Several
/// may run at once, also under `kernlap run`. For one thread at a time. A failure throws Error.
class KERNLAP_API Recorder {
 public:
  /// Writes a trace to `path`, replacing what is there; or none, if that is empty.
  template <class Unused = void>
  explicit Recorder(const std::string& path = {})
      : Recorder(path, detail::captures_kernels<Unused>) {}
  Recorder(Recorder&& other) noexcept;
  Recorder& operator=(Recorder&& other) noexcept;
  /// Stops, and tells of a failure on the standard error.
  ~Recorder();

  /// Blocks until the commands that were enqueued since it began have ended.
  void wait() const;
  /// Ends the trace. It does not wait for the device: what still runs is unfinished.
  void stop();
  /// Of all that has ended so far.
  [[nodiscard]] Summary summary() const;

 private:
  class State;
  Recorder(const std::string& path, detail::CaptureIsSetUp /*unused*/);

  std::unique_ptr<State> state_;
};

}  // namespace kernlap
