// The entry point that the CUDA driver calls as it starts, and the taking of CUPTI.
#include <atomic>
#include <string>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/watchdog.hpp"
#include "backends/cuda/cupti_search.hpp"
#include "backends/cuda/names.hpp"
#include "base/process.hpp"

namespace kernlap::cuda_agent {
namespace {

enum class Phase : std::uint8_t { waiting, starting, running, failed };
constinit std::atomic<Phase> phase = Phase::waiting;

void warn_that_cupti_is_busy() {
  record::warn(
      "cupti_busy",
      "CUDA kernels are not recorded: another CUPTI client, such as Nsight or torch.profiler, "
      "holds CUPTI. Run without it.");
}

bool succeeded(cupti::Result result, const char* step) {
  if (result == cupti::Result::other_subscriber) {
    warn_that_cupti_is_busy();
  } else if (result != cupti::Result::success) {
    record::warn("cupti_failed", std::string("CUDA kernels are not recorded: ") + step +
                                     " failed with " + watchdog::describe(result) +
                                     ". Is the CUDA driver as new as this CUPTI?");
  }
  return result == cupti::Result::success;
}

bool enable_records() {
  // A client that does not subscribe still betrays itself by its clock.
  if (!measure_clock_offset()) {
    warn_that_cupti_is_busy();
    return false;
  }
  // Before CUPTI 13.4 Update 1, these stamps can deadlock a launch.
  if (base::variable("KERNLAP_CUDA_LATENCY_STAMPS") == "1") {
    has_latency_stamps =
        succeeded(api.enable_latency_stamps(1), "cuptiActivityEnableLatencyTimestamps");
    if (!has_latency_stamps) {
      return false;
    }
  }
  // The other kind of kernel record would make kernels run one at a time.
  if (!succeeded(api.register_buffers(provide_buffer, read_buffer),
                 "cuptiActivityRegisterCallbacks") ||
      !succeeded(api.enable_records(cupti::RecordKind::concurrent_kernel), "cuptiActivityEnable")) {
    return false;
  }
  for (const cupti::RecordKind kind : other_record_kinds) {
    if (const cupti::Result result = api.enable_records(kind); result != cupti::Result::success) {
      const std::string message =
          "records of kind " + std::to_string(static_cast<std::uint32_t>(kind)) + " were refused";
      watchdog::warn_of_error(result, message.c_str());
    }
  }
  return true;
}

bool take_cupti() {
  const FoundCupti found = find_cupti();
  if (found.warning_code != nullptr) {
    record::warn(found.warning_code, found.warning);
  }
  if (!found.is_usable) {
    return false;
  }
  api = found.functions;
  // This comes first, as only it tells of another subscriber, whose buffers must stay its own.
  cupti::Subscriber subscriber = nullptr;
  if (!succeeded(api.subscribe(&subscriber, on_callback, nullptr), "cuptiSubscribe")) {
    return false;
  }
  if (!enable_records()) {
    api.unsubscribe(subscriber);
    return false;
  }
  enable_callbacks(subscriber);
  start_flushing();
  return true;
}

/// A second caller does not wait for the first, which may need a lock of the driver's that the
/// second holds.
void start_once(bool is_late) {
  if (Phase expected = Phase::waiting; phase.compare_exchange_strong(expected, Phase::starting)) {
    has_attached_late = is_late;
    phase = take_cupti() ? Phase::running : Phase::failed;
  }
}

/// The library calls this when a recording begins, and whenever it wants results.
void start_and_flush(Ticks from, Ticks to) {
  capture::unnoticed([&] {
    start_once(true);
    if (phase == Phase::running) {
      flush_on_request(from, to);
    }
  });
}

void on_driver_start() {
  static constinit std::atomic<bool> was_called = false;
  if (was_called.exchange(true) || !record::connect()) {
    return;
  }
  // A forked child cannot use the driver that its parent has started.
  base::on_fork(nullptr, nullptr, [] { phase = Phase::failed; });
  backend = record::define_backend(cuda::backend_name, cuda::queue_word,
                                   /*reports_kernel_resources=*/true);
  record::runtime->add_flusher(cuda::backend_name, start_and_flush);
  // CUPTI serves one client, so it stays free for others until kernlap has a use for it.
  if (record::is_recording()) {
    start_once(false);
  }
}

}  // namespace
}  // namespace kernlap::cuda_agent

/// Always says that it succeeded, as the driver's start would fail otherwise.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  kernlap::capture::unnoticed(kernlap::cuda_agent::on_driver_start);
  return 1;
}
