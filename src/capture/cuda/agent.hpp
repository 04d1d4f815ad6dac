// What the parts of the CUDA agent share. No lock of the agent's is held while CUPTI or the driver
// is called.
#pragma once

#include <cupti.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "record/writer.hpp"

namespace kernlap::cuda_agent {

// clang-format off
#define KERNLAP_CUPTI_FUNCTIONS(X) \
  X(cuptiActivityEnable) X(cuptiActivityEnableLatencyTimestamps) X(cuptiActivityFlushAll) \
  X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords) \
  X(cuptiActivityRegisterCallbacks) X(cuptiEnableCallback) X(cuptiGetCallbackName) \
  X(cuptiGetResultString) X(cuptiGetTimestamp) X(cuptiSubscribe) X(cuptiUnsubscribe)
// clang-format on

struct Cupti {
#define KERNLAP_POINTER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  KERNLAP_CUPTI_FUNCTIONS(KERNLAP_POINTER)
#undef KERNLAP_POINTER
};
inline constinit Cupti cupti{};

/// What is recorded beside kernels.
inline constexpr std::array other_activities{
    CUPTI_ACTIVITY_KIND_MEMCPY,  CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_JIT,     CUPTI_ACTIVITY_KIND_OVERHEAD};

/// Set for the last flush, which also gives what has not ended.
inline constinit std::atomic<bool> is_exiting = false;

/// Set while the agent itself calls the driver, so that the call is not taken for the program's.
KERNLAP_FAST_THREAD_LOCAL inline bool is_own_call = false;

inline record::Id define_operation(record::Kind kind, std::string_view name, record::Id call = 0,
                                   record::Direction direction = record::Direction::none,
                                   std::uint8_t flags = 0) {
  return record::define(record::Operation{kind, record::Backend::cuda, direction, flags,
                                          record::define_name(name), call});
}

// api_calls.cpp: the program's calls, on its own threads.
void on_callback(void* unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) noexcept;
CUptiResult enable_callbacks(CUpti_SubscriberHandle subscriber);

// activities.cpp: what the devices did, on whichever thread CUPTI hands it over.
void provide_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) noexcept;
void read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t bytes,
                 std::size_t valid_bytes) noexcept;

// devices.cpp: what is asked of the driver.
record::Id define_device(std::uint32_t index);
/// Asks ahead of time, where that cannot get in the driver's way.
void define_all_devices();
void note_context(CUcontext context, bool exists);
void wait_for_all_contexts();

}  // namespace kernlap::cuda_agent
