// The collector: it drains the rings of every process of a source into a sink.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collect/assembler.hpp"
#include "collect/host_samples.hpp"
#include "collect/process_reader.hpp"
#include "collect/recording_window.hpp"
#include "collect/source.hpp"
#include "collect/unrecorded_time.hpp"

namespace kernlap::collect {

/// Drains the rings of a source into a sink. One thread at a time may use it.
class Collector {
 public:
  /// What was dropped before this call is not counted, so make it before the program starts.
  Collector(Source& source, model::Run run, const model::Selection& selection, model::Sink& sink);

  // Call these two before the first collect(). Their arguments must outlive the last finish().

  /// Without it, the trace has no stacks.
  void name_frames_with(Symbolizer& symbolizer) { assembler_.stacks.symbolizer = &symbolizer; }
  /// Adds the samples of every thread that records something.
  void sample_host_with(HostSampleSource& sampler) { sampler_ = &sampler; }

  /// Reads what the rings hold. The sink has it a quarter of a second later at most.
  void collect();
  /// Sleeps until a writer asks for the collector, or a short time has passed. It needs no lock.
  void sleep() const;
  /// Ends a sleep(). It needs no lock.
  void wake() const { control_.wake_collector(); }
  /// Gives the sink all that was written before this call.
  void synchronize();
  /// The last call. What has not ended is recorded as unfinished.
  void finish(std::optional<std::int64_t> exit_status, std::int64_t end_ns);

  /// The time of a tick that has passed, exactly as events will have it.
  std::int64_t to_ns(Ticks tick) { return assembler_.ticks.to_ns(tick); }
  [[nodiscard]] const model::Catalog& catalog() const { return assembler_.catalog.catalog; }
  void warn(const std::string& code, const std::string& message) { assembler_.warn(code, message); }

 private:
  void pass(bool look_for_ended);
  void update_window();
  void follow_new_threads(ProcessReader& process);
  void add_host_samples();
  void warn_of_losses(bool is_final);
  void send(bool all, std::int64_t now_ns);

  Source& source_;
  record::Control& control_;
  RecordingWindow window_;
  Assembler assembler_;
  UnrecordedTime unrecorded_;
  HostSampleSource* sampler_ = nullptr;
  std::vector<std::unique_ptr<ProcessReader>> processes_;
  std::optional<std::uint32_t> segments_seen_;
  std::uint64_t dropped_kernels_;
  std::uint64_t dropped_others_;
  std::int64_t stalled_before_ns_;
  std::int64_t last_sent_ns_ = 0;
  std::int64_t end_ns_ = model::time_limit_ns;  ///< of the run, once finish() has been called
};

}  // namespace kernlap::collect
