// Holds kernlap's declarations of CUPTI against NVIDIA's headers. It only needs to compile, and
// release_checks.py compiles it with those of each release.
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstddef>

#include "backends/cuda/agent/cupti_api.hpp"

namespace {

using namespace kernlap::cupti;

#define SAME_FIELD(Ours, ours, Theirs, theirs)                      \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define SAME_VALUE(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))

template <class Ours, class Theirs>
constexpr bool is_a_command() {
  static_assert(sizeof(Ours) <= sizeof(Theirs));
  SAME_FIELD(Ours, kind, Theirs, kind);
  SAME_FIELD(Ours, start, Theirs, start);
  SAME_FIELD(Ours, end, Theirs, end);
  SAME_FIELD(Ours, device, Theirs, deviceId);
  SAME_FIELD(Ours, context, Theirs, contextId);
  SAME_FIELD(Ours, stream, Theirs, streamId);
  SAME_FIELD(Ours, correlation, Theirs, correlationId);
  SAME_FIELD(Ours, graph_node, Theirs, graphNodeId);
  return true;
}

template <class Theirs>
constexpr bool is_a_kernel() {
  SAME_FIELD(KernelRecord, registers, Theirs, registersPerThread);
  SAME_FIELD(KernelRecord, static_shared_bytes, Theirs, staticSharedMemory);
  SAME_FIELD(KernelRecord, dynamic_shared_bytes, Theirs, dynamicSharedMemory);
  SAME_FIELD(KernelRecord, name, Theirs, name);
  SAME_FIELD(KernelRecord, queued, Theirs, queued);
  SAME_FIELD(KernelRecord, submitted, Theirs, submitted);
  static_assert(offsetof(KernelRecord, grid) == offsetof(Theirs, gridX) &&
                offsetof(KernelRecord, grid) + 8 == offsetof(Theirs, gridZ));
  static_assert(offsetof(KernelRecord, block) == offsetof(Theirs, blockX) &&
                offsetof(KernelRecord, block) + 8 == offsetof(Theirs, blockZ));
  return is_a_command<KernelRecord, Theirs>();
}

template <class Ours, class Theirs>
constexpr bool is_a_copy() {
  SAME_FIELD(Ours, copy_kind, Theirs, copyKind);
  SAME_FIELD(Ours, source_memory, Theirs, srcKind);
  SAME_FIELD(Ours, target_memory, Theirs, dstKind);
  SAME_FIELD(Ours, bytes, Theirs, bytes);
  return is_a_command<Ours, Theirs>();
}

template <class Theirs>
constexpr bool is_a_memory_record() {
  SAME_FIELD(MemoryRecord, operation, Theirs, memoryOperationType);
  SAME_FIELD(MemoryRecord, memory, Theirs, memoryKind);
  SAME_FIELD(MemoryRecord, bytes, Theirs, bytes);
  SAME_FIELD(MemoryRecord, time, Theirs, timestamp);
  SAME_FIELD(MemoryRecord, device, Theirs, deviceId);
  return true;
}

template <class Ours, class Theirs>
constexpr bool is_an_interval() {
  SAME_FIELD(Ours, start, Theirs, start);
  SAME_FIELD(Ours, end, Theirs, end);
  return true;
}

// release_checks.py names the newest layout of each record that the headers have.
static_assert(is_a_kernel<KERNEL>());
static_assert(is_a_copy<CopyRecord, MEMCPY>());
static_assert(is_a_copy<PeerCopyRecord, MEMCPYPTOP>());
static_assert(is_a_command<FillRecord, MEMSET>());
SAME_FIELD(FillRecord, bytes, MEMSET, bytes);
static_assert(is_a_memory_record<MEMORY>());
static_assert(is_an_interval<CompilationRecord, JIT>());
SAME_FIELD(CompilationRecord, operation, JIT, jitOperationType);
static_assert(is_an_interval<OverheadRecord, OVERHEAD>());
SAME_FIELD(OverheadRecord, cause, OVERHEAD, overheadKind);

SAME_FIELD(CallData, site, CUpti_CallbackData, callbackSite);
SAME_FIELD(CallData, function_name, CUpti_CallbackData, functionName);
SAME_FIELD(CallData, result, CUpti_CallbackData, functionReturnValue);
SAME_FIELD(CallData, kernel_name, CUpti_CallbackData, symbolName);
SAME_FIELD(CallData, context, CUpti_CallbackData, context);
SAME_FIELD(CallData, scratch, CUpti_CallbackData, correlationData);
SAME_FIELD(CallData, correlation, CUpti_CallbackData, correlationId);
SAME_FIELD(ResourceData, context, CUpti_ResourceData, context);

SAME_VALUE(Result::success, CUPTI_SUCCESS);
SAME_VALUE(Result::no_more_records, CUPTI_ERROR_MAX_LIMIT_REACHED);
SAME_VALUE(Result::other_subscriber, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME_VALUE(Domain::driver_api, CUPTI_CB_DOMAIN_DRIVER_API);
SAME_VALUE(Domain::resource, CUPTI_CB_DOMAIN_RESOURCE);
SAME_VALUE(context_created, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME_VALUE(context_destroy_starting, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
SAME_VALUE(CallSite::enter, CUPTI_API_ENTER);
SAME_VALUE(CallSite::exit, CUPTI_API_EXIT);
SAME_VALUE(RecordKind::copy, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME_VALUE(RecordKind::fill, CUPTI_ACTIVITY_KIND_MEMSET);
SAME_VALUE(RecordKind::concurrent_kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME_VALUE(RecordKind::overhead, CUPTI_ACTIVITY_KIND_OVERHEAD);
SAME_VALUE(RecordKind::peer_copy, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME_VALUE(RecordKind::memory, CUPTI_ACTIVITY_KIND_MEMORY2);
SAME_VALUE(RecordKind::compilation, CUPTI_ACTIVITY_KIND_JIT);
SAME_VALUE(CopyKind::unknown, CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN);
SAME_VALUE(CopyKind::host_to_device, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME_VALUE(CopyKind::device_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME_VALUE(CopyKind::host_to_array, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME_VALUE(CopyKind::array_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME_VALUE(CopyKind::host_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME_VALUE(CopyKind::peer_to_peer, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
SAME_VALUE(pageable_memory, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME_VALUE(pinned_memory, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
SAME_VALUE(first_device_memory, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
SAME_VALUE(last_device_memory, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);
SAME_VALUE(forced_flush, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME_VALUE(MemoryRecord::allocation, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
SAME_VALUE(CompilationRecord::compile, CUPTI_ACTIVITY_JIT_OPERATION_COMPILE);

// The first releases of CUDA 12 lack these.
#if CUPTI_API_VERSION >= 28
SAME_VALUE(OverheadRecord::module_loading,
           CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING);
SAME_VALUE(OverheadRecord::function_loading, CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING);
SAME_VALUE(Domain::state, CUPTI_CB_DOMAIN_STATE);
SAME_VALUE(state_fatal_error, CUPTI_CBID_STATE_FATAL_ERROR);
SAME_VALUE(state_error, CUPTI_CBID_STATE_ERROR);
SAME_VALUE(state_warning, CUPTI_CBID_STATE_WARNING);
static_assert(offsetof(StateData, result) == offsetof(CUpti_StateData, notification.result));
static_assert(offsetof(StateData, message) == offsetof(CUpti_StateData, notification.message));
#endif

}  // namespace
