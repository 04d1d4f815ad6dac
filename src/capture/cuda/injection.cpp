// The entry point that the CUDA driver calls as it starts, and the flushing of CUPTI's buffers.
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <string>
#include <thread>

#include "capture/cuda/agent.hpp"
#include "capture/cuda/cupti_search.hpp"
#include "platform/process.hpp"

namespace kernlap::cuda_agent {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<bool> has_ended = false;
constinit std::atomic<bool> is_flushing = false;

/// CUPTI's own timer returns only full buffers. This never waits for a device.
void flush_regularly() {
  for (;;) {
    std::this_thread::sleep_for(50ms);
    is_flushing = true;
    if (has_ended) {
      is_flushing = false;
      return;
    }
    define_all_devices();
    cupti.cuptiActivityFlushAll(0);
    is_flushing = false;
  }
}

void flush_on_request(std::int64_t from, std::int64_t to) {
  if (!has_ended) {
    if (from < to) {
      wait_for_all_contexts();
    }
    cupti.cuptiActivityFlushAll(0);
    // The timer may have taken a buffer, and be reading it still.
    for (int waited = 0; is_flushing && waited < 10'000; ++waited) {
      std::this_thread::sleep_for(100us);
    }
  }
}

void flush_at_exit() {
  if (!has_ended.exchange(true)) {
    for (int waited = 0; is_flushing && waited < 1000; ++waited) {
      std::this_thread::sleep_for(1ms);
    }
    cupti.cuptiActivityFlushAll(0);
    is_exiting = true;
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
}

bool succeeded(CUptiResult result, const char* step) {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    record::warn(
        "cupti_busy",
        "CUDA kernels are not recorded: another CUPTI client, such as Nsight or torch.profiler, "
        "holds CUPTI. Run without it.");
  } else if (result != CUPTI_SUCCESS) {
    const char* name = nullptr;
    cupti.cuptiGetResultString(result, &name);
    record::warn("cupti_failed", std::string("CUDA kernels are not recorded: ") + step +
                                     " failed with " + (name != nullptr ? name : "an error") +
                                     " (" + std::to_string(result) +
                                     "). Is there a CUDA driver, as new as this CUPTI?");
  }
  return result == CUPTI_SUCCESS;
}

bool start_cupti() {
  CUpti_SubscriberHandle subscriber = nullptr;
  // First, as only this call tells of another client, whose buffers must not be taken from it.
  if (!succeeded(cupti.cuptiSubscribe(&subscriber, on_callback, nullptr), "cuptiSubscribe")) {
    return false;
  }
  cupti.cuptiActivityEnableLatencyTimestamps(1);
  // The plain KERNEL kind would make kernels run one at a time.
  if (!succeeded(cupti.cuptiActivityRegisterCallbacks(provide_buffer, read_buffer),
                 "cuptiActivityRegisterCallbacks") ||
      !succeeded(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
                 "cuptiActivityEnable")) {
    cupti.cuptiUnsubscribe(subscriber);
    return false;
  }
  for (const CUpti_ActivityKind kind : other_activities) {
    cupti.cuptiActivityEnable(kind);
  }
  enable_callbacks(subscriber);
  return true;
}

void start_agent() {
  const FoundCupti found = find_cupti();
  if (found.problem_code != nullptr) {
    record::warn(found.problem_code, found.problem);
    return;
  }
  bool is_whole = true;
#define KERNLAP_FIND(name) is_whole &= found.library.find(#name, cupti.name);
  KERNLAP_CUPTI_FUNCTIONS(KERNLAP_FIND)
#undef KERNLAP_FIND
  if (!is_whole) {
    record::warn("cupti_version", "CUDA kernels are not recorded: " + found.path +
                                      " lacks a function that kernlap needs.");
  } else if (start_cupti()) {
    // A forked child cannot use CUDA, and its copy of the buffers is its parent's to report.
    platform::on_fork(nullptr, nullptr, [] { has_ended = true; });
    std::atexit(flush_at_exit);
    record::runtime->add_flusher(record::Backend::cuda, flush_on_request);
    platform::start_background_thread("kernlap-flush", flush_regularly);
  }
}

}  // namespace
}  // namespace kernlap::cuda_agent

/// Always says that it succeeded, as the driver's start would fail otherwise.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  static constinit std::atomic<bool> was_called = false;
  try {
    if (!was_called.exchange(true) && kernlap::record::connect()) {
      kernlap::cuda_agent::start_agent();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Out of memory. The program runs on.
  }
  return 1;
}
