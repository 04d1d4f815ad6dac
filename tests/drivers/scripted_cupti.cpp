// CUPTI's half of the stand-in. Like the real one, it hands buffers over late, from its own thread.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "scripted_cuda.hpp"
#include "scripted_settings.hpp"

namespace scripted_cuda {
namespace {

struct Record {
  std::uint64_t end_ns;
  alignas(8) std::array<std::uint8_t, sizeof(CUpti_ActivityKernel10)> bytes;
};

std::mutex& records_lock = *new std::mutex;
std::mutex& delivery_lock = *new std::mutex;
std::vector<Record>& records = *new std::vector<Record>;
CUpti_CallbackFunc subscriber = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
std::array<bool, CUPTI_DRIVER_TRACE_CBID_SIZE> enabled_calls{};
std::array<bool, 128> enabled_kinds{};
std::atomic<std::uint32_t> correlations = 0;
std::atomic<std::size_t> dropped = 0;

void deliver(const std::vector<Record>& ready) {
  for (auto next = ready.begin(); next != ready.end();) {
    std::uint8_t* buffer = nullptr;
    std::size_t room = 0;
    std::size_t most = 0;
    std::size_t used = 0;
    request_buffer(&buffer, &room, &most);
    for (; next != ready.end() && used + sizeof next->bytes <= room;
         ++next, used += sizeof(Record::bytes)) {
      std::memcpy(buffer + used, next->bytes.data(), sizeof next->bytes);
    }
    complete_buffer(nullptr, 0, buffer, room, used);
  }
}

void flush(bool forced) {
  const std::lock_guard delivering(delivery_lock);
  std::vector<Record> ready;
  {
    const std::lock_guard guard(records_lock);
    const std::uint64_t now_ns = wall_ns();
    std::erase_if(records, [&](Record& record) {
      if (record.end_ns > now_ns && forced) {
        auto& kernel = reinterpret_cast<CUpti_ActivityKernel10&>(record.bytes);
        kernel.start = kernel.end = CUPTI_TIMESTAMP_UNKNOWN;
      }
      return (record.end_ns <= now_ns || forced) && (ready.push_back(record), true);
    });
  }
  if (scripted::setting("shuffle") != 0) {
    std::ranges::reverse(ready);
  }
  if (!ready.empty()) {
    std::thread(deliver, std::move(ready)).join();
  }
}

}  // namespace

std::uint64_t wall_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

CUresult api_call(CUpti_CallbackId id, const char* symbol,
                  const std::function<CUresult(std::uint32_t)>& work) {
  CUresult result = CUDA_SUCCESS;
  std::uint64_t shared = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionReturnValue = &result,
                          .symbolName = symbol,
                          .correlationData = &shared,
                          .correlationId = correlations += 3};
  if (enabled_calls.at(id)) {
    subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  result = work(data.correlationId);
  data.callbackSite = CUPTI_API_EXIT;
  if (enabled_calls.at(id)) {
    subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return result;
}

void resource_event(CUpti_CallbackId id, CUcontext context) {
  if (const CUpti_ResourceData data{.context = context}; subscriber != nullptr) {
    subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
  }
}

void add_record(const void* record, std::size_t bytes, std::uint64_t end_ns) {
  static const std::int64_t every = scripted::setting("drop");
  static std::int64_t kernels = 0;
  const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
  std::unique_lock guard(records_lock);
  if (every != 0 && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && ++kernels % every == 0) {
    ++dropped;
  } else if (enabled_kinds.at(kind)) {
    std::memcpy(records.emplace_back(end_ns).bytes.data(), record, bytes);
  }
  if (records.size() % 8192 == 8191) {
    guard.unlock();
    flush(false);
  }
}

}  // namespace scripted_cuda

using namespace scripted_cuda;

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = static_cast<uint32_t>(scripted::setting("version", CUPTI_API_VERSION));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "a scripted error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = wall_ns();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*data*/) {
  subscriber = scripted::setting("busy") == 0 ? callback : nullptr;
  return subscriber != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, uint32_t id, const char** name) {
#define CALL(function) {CUPTI_DRIVER_TRACE_CBID_##function, #function}
  static const std::map<uint32_t, const char*> names{
      CALL(cuLaunchKernel),          CALL(cuGraphLaunch),     CALL(cuMemcpyHtoD_v2),
      CALL(cuMemsetD8Async),         CALL(cuCtxSynchronize),  CALL(cuEventSynchronize),
      CALL(cuModuleLoadData),        CALL(cuProfilerStart),   CALL(cuProfilerStop),
      CALL(cuStreamBeginCapture_v2), CALL(cuStreamEndCapture)};
  *name = names.contains(id) ? names.at(id) : nullptr;
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    enabled_calls.at(id) = enable != 0;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  enabled_kinds.at(kind) = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableLatencyTimestamps(uint8_t /*enable*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  flush(flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, CUpti_Activity** record) {
  uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + sizeof(Record::bytes);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/,
                                              size_t* count) {
  *count = dropped.exchange(0);
  return CUPTI_SUCCESS;
}

/// For the benchmark: hands over a graph's kernels as fast as they are taken.
extern "C" void scripted_flood(std::uint64_t count) {
  api_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, nullptr,
           [](std::uint32_t) { return CUDA_SUCCESS; });
  std::vector<Record> part(1000);
  for (std::uint64_t done = 0; done < count; done += part.size()) {
    std::uint64_t stamp = wall_ns() - (20 * part.size());
    for (Record& record : part) {
      reinterpret_cast<CUpti_ActivityKernel10&>(record.bytes) = {
          .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          .start = stamp,
          .end = stamp + 10,
          .gridX = 1,
          .gridY = 1,
          .gridZ = 1,
          .blockX = 32,
          .blockY = 1,
          .blockZ = 1,
          .correlationId = correlations,
          .name = "flood",
          .graphNodeId = 1};
      stamp += 20;
    }
    deliver(part);
  }
}
