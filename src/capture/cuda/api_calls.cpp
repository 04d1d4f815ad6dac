// The driver's calls. The runtime API is built on them, so they show both kinds of program.
#include <array>
#include <atomic>
#include <string>

#include "capture/cuda/agent.hpp"
#include "platform/process.hpp"

namespace kernlap::cuda_agent {
namespace {

enum class Role : std::uint8_t {
  none,
  launch,
  graph,
  transfer,
  wait,
  build,
  begin_capture,
  end_capture,
  resume,
  pause
};

struct Callback {
  Role role = Role::none;
  record::Id call = 0;
  record::Id operation = 0;
};
constinit std::array<Callback, 2048> callbacks{};
/// While a stream is being captured into a graph, a launch may run nothing.
constinit std::atomic<int> captures = 0;

/// By name, so that variants which this build's headers do not know take part too.
Role role_of(std::string_view name, bool obeys_profiler_api) {
  constexpr std::array<std::pair<std::string_view, Role>, 13> prefixes{
      {{"cuLaunchKernel", Role::launch},
       {"cuLaunchCooperativeKernel", Role::launch},
       {"cuGraphLaunch", Role::graph},
       {"cuMemcpy", Role::transfer},
       {"cuMemset", Role::transfer},
       {"cuCtxSynchronize", Role::wait},
       {"cuStreamSynchronize", Role::wait},
       {"cuEventSynchronize", Role::wait},
       {"cuModuleLoad", Role::build},
       {"cuLibraryLoad", Role::build},
       {"cuLinkComplete", Role::build},
       {"cuStreamBeginCapture", Role::begin_capture},
       {"cuStreamEndCapture", Role::end_capture}}};
  if (name == "cuProfilerStart" || name == "cuProfilerStop") {
    return obeys_profiler_api ? (name == "cuProfilerStop" ? Role::pause : Role::resume)
                              : Role::none;
  }
  if (name.ends_with("MultiDevice")) {
    return Role::graph;  // one call, several kernels
  }
  for (const auto& [prefix, role] : prefixes) {
    if (name.starts_with(prefix)) {
      return role;
    }
  }
  return Role::none;
}

void record_issue(const Callback& callback, const CUpti_CallbackData& data, bool failed,
                  std::int64_t end) {
  using record::Issue;
  const bool is_launch = callback.role == Role::launch;
  const record::Id operation =
      is_launch && data.symbolName != nullptr
          ? define_operation(record::Kind::kernel, data.symbolName, callback.call)
          : callback.operation;
  const std::uint32_t flags =
      (failed ? Issue::refused : 0) | (callback.role == Role::graph ? Issue::several : 0) |
      (is_launch && captures.load(std::memory_order_relaxed) == 0 ? Issue::certain : 0);
  // If it is dropped, its activity still counts, without a call.
  record::try_write(
      record::this_writer(),
      Issue{record::header(record::Type::issue, sizeof(Issue), operation, flags),
            data.correlationId, static_cast<std::int64_t>(*data.correlationData), end});
}

void on_return(const Callback& callback, const CUpti_CallbackData& data) {
  const std::int64_t end = record::now();
  const bool failed = data.functionReturnValue != nullptr &&
                      *static_cast<CUresult*>(data.functionReturnValue) != CUDA_SUCCESS;
  if (callback.role == Role::begin_capture) {
    captures += failed ? 0 : 1;
  } else if (callback.role == Role::end_capture) {
    if (--captures < 0) {
      captures = 0;
    }
  } else if (callback.role == Role::resume || callback.role == Role::pause) {
    record::runtime->set_paused(callback.role == Role::pause);
  } else if (!record::is_recording()) {
    return;
  } else if (callback.role == Role::wait || callback.role == Role::build) {
    record::write_call(callback.operation, static_cast<std::int64_t>(*data.correlationData), end,
                       failed);
  } else {
    record_issue(callback, data, failed, end);
  }
}

}  // namespace

void on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) noexcept {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    note_context(static_cast<const CUpti_ResourceData*>(data)->context,
                 id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
      cupti.cuptiActivityFlushAll(0);  // a device reset takes the context's records with it
    }
    return;
  }
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= callbacks.size() || is_own_call) {
    return;
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) {
    *call.correlationData = static_cast<std::uint64_t>(record::now());
  } else {
    on_return(callbacks[id], call);
  }
}

CUptiResult enable_callbacks(CUpti_SubscriberHandle subscriber) {
  const bool obeys_profiler_api = platform::variable("KERNLAP_CUDA_PROFILER_API") == "1";
  for (CUpti_CallbackId id = 1; id < callbacks.size(); ++id) {
    const char* name = nullptr;
    if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
        name == nullptr) {
      continue;
    }
    const Role role = role_of(name, obeys_profiler_api);
    if (role == Role::none) {
      continue;
    }
    const std::string_view plain =
        std::string_view(name).substr(0, std::string_view(name).find('_'));
    using record::Kind;
    const Kind kind =
        role == Role::wait
            ? Kind::wait
            : (role == Role::build ? Kind::build
                                   : (role == Role::transfer ? Kind::transfer : Kind::kernel));
    const record::Id call = record::define_name(plain);
    callbacks[id] = {role, call, define_operation(kind, plain, call)};
    cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                            CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  return cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                   CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

}  // namespace kernlap::cuda_agent
