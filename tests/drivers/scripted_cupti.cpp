// CUPTI's half of the stand-in. Like the real one, it asks for a buffer during a launch, fills it
// with records, and hands it back whole, from a thread of its own, once none of them is running.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "scripted_cuda.hpp"
#include "scripted_settings.hpp"

namespace scripted_cuda {
namespace {

constexpr auto unknown_kind = static_cast<CUpti_ActivityKind>(120);

struct Buffer {
  std::uint8_t* data = nullptr;
  std::size_t room = 0;
  std::size_t used = 0;
  std::uint64_t complete_at_ns = 0;
};

/// All of this is one for the whole process, whichever client sets it.
struct Cupti {
  std::atomic<CUpti_CallbackFunc> subscriber = nullptr;
  std::atomic<CUpti_BuffersCallbackRequestFunc> request_buffer = nullptr;
  std::atomic<CUpti_BuffersCallbackCompleteFunc> complete_buffer = nullptr;
  std::atomic<CUpti_TimestampCallbackFunc> clock = wall_ns;
  std::array<std::atomic<bool>, CUPTI_DRIVER_TRACE_CBID_SIZE> enabled_calls{};
  std::array<std::atomic<bool>, CUPTI_CBID_STATE_SIZE> enabled_states{};
  std::array<std::atomic<bool>, 128> enabled_kinds{};
  std::atomic<bool> has_latency_stamps = false;
  std::atomic<bool> has_asked_for_a_buffer = false;
  std::atomic<CUptiResult> pending_error = CUPTI_SUCCESS;
  std::atomic<std::uint32_t> correlations = 0;
  std::atomic<std::size_t> dropped = 0;

  std::mutex delivery_lock;
  std::mutex buffers_lock;
  /// New records go into the last.
  std::vector<Buffer> buffers;
};
/// Never destroyed, as its clients call it while the process exits.
Cupti& cupti = *new Cupti;

thread_local bool is_in_callback = false;

void call_back(auto callback, auto... arguments) {
  const bool was_in_callback = std::exchange(is_in_callback, true);
  callback(arguments...);
  is_in_callback = was_in_callback;
}

void tell_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (const CUpti_CallbackFunc subscriber = cupti.subscriber) {
    call_back(subscriber, nullptr, domain, id, data);
  }
}

[[noreturn]] void deadlock(const char* cause) {
  std::fprintf(stderr, "the real CUPTI might deadlock here: %s\n", cause);
  std::abort();
}

/// The size of a kind's record in the headers.
std::size_t declared_bytes(CUpti_ActivityKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return sizeof(CUpti_ActivityKernel10);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return sizeof(CUpti_ActivityMemcpy6);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return sizeof(CUpti_ActivityMemset4);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return sizeof(CUpti_ActivityMemory4);
    case CUPTI_ACTIVITY_KIND_JIT:
      return sizeof(CUpti_ActivityJit2);
    default:
      return sizeof(CUpti_Activity);
  }
}

/// Its size in a buffer.
std::size_t stored_bytes(CUpti_ActivityKind kind) {
  static const std::size_t growth = scripted::setting("grow");
  static const std::size_t kernel_bytes = scripted::setting("kernel_bytes");
  const bool is_cut = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel_bytes != 0;
  return is_cut ? kernel_bytes : declared_bytes(kind) + growth;
}

Buffer request_buffer() {
  Buffer buffer;
  std::size_t max_records = 0;
  cupti.has_asked_for_a_buffer = true;
  call_back(cupti.request_buffer.load(), &buffer.data, &buffer.room, &max_records);
  return buffer;
}

void return_buffer(const Buffer& buffer) {
  call_back(cupti.complete_buffer.load(), nullptr, 0U, buffer.data, buffer.room, buffer.used);
}

/// With the lock held. True if that has filled a buffer.
bool store(const CUpti_Activity& record, std::uint64_t end_ns) {
  const std::size_t bytes = stored_bytes(record.kind);
  const bool is_full =
      !cupti.buffers.empty() && cupti.buffers.back().used + bytes > cupti.buffers.back().room;
  if (cupti.buffers.empty() || is_full) {
    cupti.buffers.push_back(request_buffer());
  }
  Buffer& buffer = cupti.buffers.back();
  std::memset(buffer.data + buffer.used, 0xab, bytes);
  std::memcpy(buffer.data + buffer.used, &record, std::min(bytes, declared_bytes(record.kind)));
  buffer.used += bytes;
  buffer.complete_at_ns = std::max(buffer.complete_at_ns, end_ns);
  return is_full;
}

void erase_stamps_of_running_commands(const Buffer& buffer, std::uint64_t now_ns) {
  const auto erase = [now_ns](auto* command) {
    if (command->end > now_ns) {
      command->start = command->end = CUPTI_TIMESTAMP_UNKNOWN;
    }
  };
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer.data, buffer.used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      erase(reinterpret_cast<CUpti_ActivityKernel10*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      erase(reinterpret_cast<CUpti_ActivityMemcpy6*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      erase(reinterpret_cast<CUpti_ActivityMemset4*>(record));
    }
  }
}

enum class Delivery : std::uint8_t { full_buffers, complete_buffers, all_buffers };

void deliver(Delivery which) {
  const std::lock_guard delivering(cupti.delivery_lock);
  std::vector<Buffer> ready;
  {
    const std::lock_guard guard(cupti.buffers_lock);
    const std::uint64_t now_ns = wall_ns();
    std::vector<Buffer> kept;
    for (const Buffer& buffer : cupti.buffers) {
      if (which == Delivery::all_buffers) {
        erase_stamps_of_running_commands(buffer, now_ns);
      }
      const bool is_wanted = which != Delivery::full_buffers || &buffer != &cupti.buffers.back();
      const bool may_go = which == Delivery::all_buffers || buffer.complete_at_ns <= now_ns;
      (is_wanted && may_go ? ready : kept).push_back(buffer);
    }
    cupti.buffers = std::move(kept);
  }
  if (scripted::setting("shuffle") != 0) {
    std::ranges::reverse(ready);
  }
  if (!ready.empty()) {
    std::thread([&ready] { std::ranges::for_each(ready, return_buffer); }).join();
  }
}

void disable_records() {
  std::ranges::fill(cupti.enabled_kinds, false);
}

}  // namespace

std::uint64_t wall_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

bool has_latency_stamps() {
  return cupti.has_latency_stamps;
}

void refuse_inside_callback() {
  if (is_in_callback) {
    deadlock("the driver is called from inside a callback");
  }
}

CUresult api_call(CUpti_CallbackId id, const void* parameters, const char* symbol,
                  const std::function<CUresult(std::uint32_t)>& work) {
  refuse_inside_callback();
  CUresult result = CUDA_SUCCESS;
  std::uint64_t shared = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = parameters,
                          .functionReturnValue = &result,
                          .symbolName = symbol,
                          .context = current_context(),
                          .correlationData = &shared,
                          .correlationId = cupti.correlations += 3};
  const bool is_watched = cupti.enabled_calls.at(id);
  if (is_watched) {
    tell_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  result = work(data.correlationId);
  data.callbackSite = CUPTI_API_EXIT;
  if (is_watched) {
    tell_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return result;
}

void resource_event(CUpti_CallbackId id, CUcontext context) {
  const CUpti_ResourceData data{.context = context};
  tell_subscriber(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

void add_record(const void* record, std::uint64_t end_ns) {
  static const std::int64_t drop_every = scripted::setting("drop");
  static const bool adds_unknown_kinds = scripted::setting("grow") != 0;
  static std::int64_t kernels = 0;
  const auto& activity = *static_cast<const CUpti_Activity*>(record);
  if (!cupti.enabled_kinds.at(activity.kind)) {
    return;
  }
  std::unique_lock guard(cupti.buffers_lock);
  if (drop_every != 0 && activity.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
      ++kernels % drop_every == 0) {
    ++cupti.dropped;
    return;
  }
  bool has_filled_a_buffer = store(activity, end_ns);
  if (adds_unknown_kinds) {
    has_filled_a_buffer |= store({unknown_kind}, 0);
  }
  guard.unlock();
  if (has_filled_a_buffer) {
    deliver(Delivery::full_buffers);
  }
}

}  // namespace scripted_cuda

using namespace scripted_cuda;

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = static_cast<uint32_t>(scripted::setting("version", 130001));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "a scripted error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = cupti.clock.load()();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t* device) {
  *device = context->device;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*data*/) {
  CUpti_CallbackFunc none = nullptr;
  return scripted::setting("busy") == 0 && cupti.subscriber.compare_exchange_strong(none, callback)
             ? CUPTI_SUCCESS
             : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  cupti.subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, uint32_t id, const char** name) {
#define CALL(function) {CUPTI_DRIVER_TRACE_CBID_##function, #function}
  static const std::map<uint32_t, const char*> names{
      CALL(cuLaunchKernel),       CALL(cuGraphLaunch),      CALL(cuMemcpyHtoD_v2),
      CALL(cuMemcpyHtoDAsync_v2), CALL(cuMemcpyDtoH_v2),    CALL(cuMemcpyDtoHAsync_v2),
      CALL(cuMemcpyDtoD_v2),      CALL(cuMemcpy),           CALL(cuMemsetD8Async),
      CALL(cuCtxSynchronize),     CALL(cuEventSynchronize), CALL(cuModuleLoadData),
      CALL(cuProfilerStart),      CALL(cuProfilerStop),     CALL(cuStreamBeginCapture_v2),
      CALL(cuStreamEndCapture),   CALL(cuEventCreate),      CALL(cuEventRecord),
      CALL(cuStreamCreate),       CALL(cuStreamWaitEvent),  CALL(cuStreamSynchronize),
      CALL(cuMemAlloc_v2),        CALL(cuMemFree_v2)};
  *name = names.contains(id) ? names.at(id) : nullptr;
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    cupti.enabled_calls.at(id) = enable != 0;
  } else if (domain == CUPTI_CB_DOMAIN_STATE) {
    if (scripted::setting("no_state") != 0) {
      return CUPTI_ERROR_INVALID_PARAMETER;
    }
    cupti.enabled_states.at(id) = enable != 0;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  cupti.enabled_kinds.at(kind) = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableLatencyTimestamps(uint8_t enable) {
  cupti.has_latency_stamps = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  cupti.request_buffer = request;
  cupti.complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (const CUptiResult error = cupti.pending_error.exchange(CUPTI_SUCCESS)) {
    return error;
  }
  if (cupti.complete_buffer == nullptr) {
    return CUPTI_ERROR_INVALID_OPERATION;
  }
  if (!cupti.has_asked_for_a_buffer) {
    deadlock("a flush comes before the first buffer");
  }
  deliver(flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? Delivery::all_buffers
                                                   : Delivery::complete_buffers);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr
                      ? buffer
                      : reinterpret_cast<uint8_t*>(*record) + stored_bytes((*record)->kind);
  if (next >= buffer + bytes) {
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  }
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/,
                                              size_t* count) {
  *count = cupti.dropped.exchange(0);
  return CUPTI_SUCCESS;
}

/// True if some client has subscribed, or registered for buffers.
extern "C" int scripted_cupti_is_taken() {
  return cupti.subscriber != nullptr || cupti.request_buffer != nullptr ? 1 : 0;
}

extern "C" int scripted_has_latency_stamps() {
  return cupti.has_latency_stamps ? 1 : 0;
}

/// An error in the background. After a fatal one, CUPTI shuts itself down and keeps its buffers.
extern "C" void scripted_raise_error(int is_fatal) {
  const std::lock_guard delivering(cupti.delivery_lock);
  const CUpti_CallbackId id =
      is_fatal != 0 ? CUPTI_CBID_STATE_FATAL_ERROR : CUPTI_CBID_STATE_WARNING;
  if (cupti.enabled_states.at(id)) {
    CUpti_StateData data{};
    data.notification = {CUPTI_ERROR_HARDWARE, "the script says so"};
    tell_subscriber(CUPTI_CB_DOMAIN_STATE, id, &data);
  } else {
    cupti.pending_error = CUPTI_ERROR_HARDWARE;
  }
  if (is_fatal != 0) {
    const std::lock_guard guard(cupti.buffers_lock);
    disable_records();
    cupti.buffers.clear();
    cupti.subscriber = nullptr;
    cupti.complete_buffer = nullptr;
  }
}

/// A second client starts as torch.profiler does. It does not subscribe, but registers its own
/// buffer callbacks, and perhaps its own clock. It ignores buffers that are not its own.
extern "C" void scripted_second_client_starts(int has_own_clock) {
  const std::lock_guard delivering(cupti.delivery_lock);
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
        *bytes = 4 << 20;
        *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
        *max_records = 0;
      },
      [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {});
  if (has_own_clock != 0) {
    cupti.clock = [] { return wall_ns() / 3; };
  }
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

/// At its end it turns the records off, for every client.
extern "C" void scripted_second_client_ends() {
  disable_records();
  deliver(Delivery::all_buffers);
}

/// For the benchmark: hands over a graph's kernels as fast as they are taken.
extern "C" void scripted_flood(std::uint64_t count) {
  const cuGraphLaunch_params parameters{};
  api_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &parameters, nullptr,
           [](std::uint32_t) { return CUDA_SUCCESS; });
  constexpr std::uint64_t per_buffer = 1000;
  for (std::uint64_t done = 0; done < count; done += per_buffer) {
    Buffer buffer = request_buffer();
    std::uint64_t stamp = wall_ns() - (20 * per_buffer);
    for (std::uint64_t index = 0; index < per_buffer; ++index, stamp += 20) {
      *reinterpret_cast<CUpti_ActivityKernel10*>(buffer.data + buffer.used) = {
          .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          .start = stamp,
          .end = stamp + 10,
          .gridX = 1,
          .gridY = 1,
          .gridZ = 1,
          .blockX = 32,
          .blockY = 1,
          .blockZ = 1,
          .correlationId = cupti.correlations,
          .name = "flood",
          .graphNodeId = 1};
      buffer.used += sizeof(CUpti_ActivityKernel10);
    }
    return_buffer(buffer);
  }
}
