// Instruments measure a test or a benchmark from outside. Each is for one thread at a time.
#pragma once

#include "kernlap/recorder.hpp"

namespace kernlap {

/// The unit of the times that are asked for.
enum class Scale { ns, us, ms, s };

struct Measurement {
  std::string name;
  std::optional<double> value;  ///< empty where it could not be measured
  std::string unit;
  std::string cause;  ///< why there is no value

  KERNLAP_API static Measurement of_time(std::string name, Duration time, Scale scale);
};

/// Derive from it to add an instrument of your own.
class KERNLAP_API Instrument {
 public:
  virtual ~Instrument();

  [[nodiscard]] virtual std::string id() const = 0;
  /// Forgets any test before.
  virtual void begin_test() {}
  virtual void end_test() {}
  /// Around each iteration.
  virtual void start() = 0;
  virtual void stop() = 0;

  /// Of the latest iteration. It may block until that iteration's work is done.
  virtual std::vector<Measurement> iteration_measurements(Scale scale) = 0;
  /// Of all iterations of the test together.
  virtual std::vector<Measurement> test_measurements(Scale scale) = 0;
};

/// "wall_clock": time on the monotonic clock.
KERNLAP_API std::unique_ptr<Instrument> wall_clock_instrument();
/// "cpu_time": of all threads of the process.
KERNLAP_API std::unique_ptr<Instrument> cpu_time_instrument();
/// "hardware_counters": cycles, instructions, cache and branch misses of the thread that makes it
/// and of those that it starts later.
KERNLAP_API std::unique_ptr<Instrument> hardware_counter_instrument();

namespace detail {
KERNLAP_API std::unique_ptr<Instrument> device_memory_instrument(CaptureIsSetUp /*unused*/);
}
/// "device_memory": the bytes that the process allocated on devices since start().
template <class Unused = void>
std::unique_ptr<Instrument> device_memory_instrument() {
  return detail::device_memory_instrument(detail::captures_kernels<Unused>);
}

struct KernelLaunch {
  std::string name;
  std::string zones;  ///< those that began while the instrument existed: "conv1/im2col"
  std::string device;
  std::vector<std::uint64_t> global_size;  ///< work-items in all
  std::vector<std::uint64_t> local_size;   ///< empty where the driver chose
  std::string status;                      ///< timed, unfinished, failed or suspect
  // The device's stamps on the monotonic clock, which is std::chrono::steady_clock's.
  std::optional<Duration> queued;
  std::optional<Duration> submitted;
  std::optional<Duration> start;
  std::optional<Duration> end;

  [[nodiscard]] std::optional<Duration> duration() const {
    return start && end ? std::optional(*end - *start) : std::nullopt;
  }
};

/// "kernels": every kernel that any thread launches between start() and stop(), also inside a
/// library. An iteration has measurements for each launch, and a test a total for each kernel.
class KERNLAP_API KernelInstrument final : public Instrument {
 public:
  enum class Report { durations, timestamps };

  template <class Unused = void>
  explicit KernelInstrument(Report report = Report::durations)
      : KernelInstrument(report, detail::captures_kernels<Unused>) {}
  /// For kernlap's own tools, which call capture_kernels() only when they need it.
  KernelInstrument(Report report, detail::CaptureIsSetUp /*unused*/);
  ~KernelInstrument() override;

  [[nodiscard]] std::string id() const override { return "kernels"; }
  void begin_test() override;
  void start() override;
  /// Does not block.
  void stop() override;
  std::vector<Measurement> iteration_measurements(Scale scale) override;
  std::vector<Measurement> test_measurements(Scale scale) override;

  /// Of the latest iteration, in the order of their calls. Blocks until they have ended. Throws
  /// Error if some cannot have been seen: recording was paused during the iteration, launches were
  /// dropped, or a back end is not captured.
  std::vector<KernelLaunch> launches();

  struct OwnLaunches {
    std::vector<KernelLaunch> launches;
    std::size_t others = 0;  ///< how many were left out
  };
  /// As launches(), but only those on the queues to which the thread that made the instrument has
  /// given work since. That leaves out what other threads do on other queues. As long as that
  /// thread has used no queue, nothing is left out.
  OwnLaunches own_launches();

 private:
  class State;

  std::unique_ptr<State> state_;
};

/// Runs several instruments as one, and keeps their measurements.
class KERNLAP_API InstrumentSet {
 public:
  struct Result {
    std::optional<std::uint64_t> iteration;  ///< empty for the whole test
    std::string instrument;
    Measurement measurement;
  };

  explicit InstrumentSet(Scale scale = Scale::ms);

  /// They start in the order added and stop in reverse, so the last is the closest to the work.
  void add(std::unique_ptr<Instrument> instrument);

  void begin_test();
  void start();
  /// Also takes the iteration's measurements.
  void stop();
  void end_test();

  [[nodiscard]] const std::vector<Result>& results() const { return results_; }
  [[nodiscard]] std::string table() const;
  [[nodiscard]] std::string json() const;

 private:
  Scale scale_;
  std::vector<std::unique_ptr<Instrument>> instruments_;
  std::vector<Result> results_;
  std::uint64_t iteration_ = 0;
};

}  // namespace kernlap
