// The driver's calls. The runtime API is built on them, so they show both kinds of program.
#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/allocations.hpp"
#include "backends/cuda/agent/dependencies.hpp"
#include "backends/cuda/agent/watchdog.hpp"
#include "base/process.hpp"

namespace kernlap::cuda_agent {
namespace {

enum class Role : std::uint8_t {
  none,
  launch,
  graph,
  transfer,
  event_wait,
  stream_wait,
  context_wait,
  event_record,
  stream_waits_for_event,
  new_handle,
  build,
  costly,  ///< any other call that takes long enough to keep a device waiting
  begin_capture,
  end_capture,
  resume,
  pause
};

struct WatchedCall {
  Role role = Role::none;
  record::OwnedWork owns = record::OwnedWork::none;
  std::uint16_t flags = 0;  ///< record::CallRecord's
  dependencies::StreamNaming stream;
  bool names_context = false;  ///< as its first parameter
  allocations::Effect memory = allocations::Effect::none;
  record::Id name = 0;
  record::Id operation = 0;
};
/// By CUPTI's id of the call.
constinit std::array<WatchedCall, 2048> watched_calls{};
/// While a stream is being captured into a graph, a launch may run nothing.
constinit std::atomic<int> captures = 0;
/// The context of this thread's latest command.
KERNLAP_FAST_THREAD_LOCAL cupti::Context last_context = nullptr;

/// By name, so that variants which are newer than this code take part too.
Role role_of(std::string_view name, bool obeys_profiler_api) {
  constexpr std::array<std::pair<std::string_view, Role>, 25> prefixes{
      {{"cuLaunchKernel", Role::launch},
       {"cuLaunchCooperativeKernel", Role::launch},
       {"cuGraphLaunch", Role::graph},
       {"cuMemcpy", Role::transfer},
       {"cuMemset", Role::transfer},
       {"cuCtxSynchronize", Role::context_wait},
       {"cuStreamSynchronize", Role::stream_wait},
       {"cuEventSynchronize", Role::event_wait},
       {"cuEventRecord", Role::event_record},
       {"cuStreamWaitEvent", Role::stream_waits_for_event},
       {"cuStreamCreate", Role::new_handle},
       {"cuEventCreate", Role::new_handle},
       {"cuModuleLoad", Role::build},
       {"cuLibraryLoad", Role::build},
       {"cuLinkComplete", Role::build},
       {"cuMemAlloc", Role::costly},
       {"cuMemFree", Role::costly},
       {"cuMemCreate", Role::costly},
       {"cuMemRelease", Role::costly},
       {"cuMemHostAlloc", Role::costly},
       {"cuMemHostRegister", Role::costly},
       {"cuMemHostUnregister", Role::costly},
       {"cuGraphInstantiate", Role::costly},
       {"cuStreamBeginCapture", Role::begin_capture},
       {"cuStreamEndCapture", Role::end_capture}}};
  if (name == "cuProfilerStart") {
    return obeys_profiler_api ? Role::resume : Role::none;
  }
  if (name == "cuProfilerStop") {
    return obeys_profiler_api ? Role::pause : Role::none;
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

model::Kind kind_of(Role role) {
  switch (role) {
    case Role::event_wait:
    case Role::stream_wait:
    case Role::context_wait:
      return model::Kind::wait;
    case Role::build:
      return model::Kind::build;
    case Role::costly:
      return model::Kind::call;
    case Role::transfer:
      return model::Kind::transfer;
    default:
      return model::Kind::kernel;
  }
}

/// Whether a copy makes its caller wait, by the rules of "API synchronization behavior" in CUDA's
/// manual. A copy within or between devices never does. A plain one to or from the host always
/// does. An "Async" one does if it goes from the device to pageable memory.
std::uint16_t blocking_flags_of(std::string_view name) {
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  constexpr std::array stays_on_devices{"DtoD", "DtoA", "AtoD", "AtoA", "Peer"};
  if (!name.starts_with("cuMemcpy") || std::ranges::any_of(stays_on_devices, has)) {
    return 0;
  }
  return has("Async") ? record::CallRecord::blocks_if_pageable : record::CallRecord::blocking;
}

record::OwnedWork work_of(std::string_view name, Role role) {
  if (role == Role::launch) {
    return record::OwnedWork::one_kernel;
  }
  if (role == Role::graph || name.find("Batch") != std::string_view::npos) {
    return record::OwnedWork::any_number;
  }
  return role == Role::transfer ? record::OwnedWork::usually_one : record::OwnedWork::none;
}

/// `full_name` is CUPTI's, and `name` the one that the program's source uses.
WatchedCall describe_function(std::string_view full_name, std::string_view name, Role role) {
  // In these variants, the default stream is the thread's own.
  const bool is_per_thread = full_name.ends_with("_ptsz") || full_name.ends_with("_ptds");
  if (is_per_thread) {
    full_name = full_name.substr(0, full_name.rfind('_'));
  }
  const record::Id name_id = record::define_name(name);
  return {.role = role,
          .owns = work_of(name, role),
          .flags = blocking_flags_of(name),
          .stream = {cupti::stream_parameter_of(full_name), is_per_thread},
          .names_context = full_name == "cuCtxSynchronize_v2",
          .memory = allocations::effect_of(full_name),
          .name = name_id,
          .operation = define_operation(kind_of(role), name, name_id)};
}

/// The runtime would hash the whole operation at each launch, so its id is kept here.
record::Id launch_operation(const char* kernel_name, record::Id call) {
  struct Entry {
    record::Id name;
    record::Id call;
    record::Id operation;
  };
  static constinit thread_local std::array<Entry, 64> known{};
  const record::Id name = record::define_name(kernel_name);
  Entry& entry = known[name % known.size()];
  if (entry.name != name || entry.call != call) [[unlikely]] {
    entry = {name, call,
             record::define(record::Operation{.backend = backend, .name = name, .call = call})};
  }
  return entry.operation;
}

record::Call describe_call(const WatchedCall& call, Ticks begin, Ticks end, bool failed) {
  return {
      .backend = backend,
      .operation = call.operation,
      .begin = begin,
      .end = end,
      .owns = call.owns,
      .flags = static_cast<std::uint16_t>(call.flags | (failed ? record::CallRecord::failed : 0))};
}

void record_enqueue(const WatchedCall& call, const cupti::CallData& data, record::Call described) {
  described.id = call_id(data.correlation);
  const bool is_launch = call.role == Role::launch;
  if (is_launch && data.kernel_name != nullptr) {
    described.operation = launch_operation(data.kernel_name, call.name);
  }
  if (is_capturing_a_graph()) [[unlikely]] {
    // The launch may only have become a node of the graph.
    described.owns = is_launch ? record::OwnedWork::usually_one : described.owns;
  } else if ((described.flags & record::CallRecord::failed) == 0) {
    if (call.role != Role::transfer) {
      watchdog::note_launch(described.begin, !is_launch);
    }
    dependencies::note_command(call.stream, data, described.id, described.end);
  }
  described.stack = record::take_stack(described.operation);
  // If the call is dropped, its work still counts, without it.
  record::write_call(described);
}

/// Returns the id that the call needs. That is 0 for a build, and for a wait for nothing known.
CallId record_dependencies_of_wait(const WatchedCall& call, const cupti::CallData& data,
                                   Ticks end) {
  switch (call.role) {
    case Role::event_wait:
      return dependencies::record_event_wait(data, end);
    case Role::stream_wait:
      return dependencies::record_stream_wait(call.stream, data, end);
    case Role::context_wait: {
      cupti::Context named = call.names_context ? cupti::pointer_at(data.parameters, 0) : nullptr;
      return dependencies::record_context_wait(named != nullptr ? named : data.context, data, end);
    }
    default:
      return 0;
  }
}

// These three are rare. Kept apart, they leave the path of a launch short.

[[gnu::noinline]] void on_costly_call(const WatchedCall& watched, const cupti::CallData& data,
                                      record::ApiCall call) {
  capture::unnoticed([&] {
    if (!call.has_failed) {
      add_context(data.context);
      allocations::note(watched.memory, data, call);
    }
    if (record::is_recording()) {
      record::write_api_call(call);
    }
  });
}

[[gnu::noinline]] void on_resource(cupti::CallbackId id, const cupti::ResourceData& data) {
  capture::unnoticed([&] {
    if (id == cupti::context_created) {
      add_context(data.context);
    } else if (id == cupti::context_destroy_starting) {
      flush_finished_buffers();  // a device reset takes the context's records with it
      remove_context(data.context);
      dependencies::forget_context(data.context);
    }
  });
}

[[gnu::noinline]] void on_state(cupti::CallbackId id, const cupti::StateData& data) {
  capture::unnoticed([&] {
    if (id == cupti::state_fatal_error) {
      watchdog::end_for_error(data.result, data.message);
    } else {
      watchdog::warn_of_error(data.result, data.message);
    }
  });
}

void end_capture() {
  // The capture may have begun before the agent took CUPTI.
  if (--captures < 0) {
    captures = 0;
    watchdog::forget_launches();
  }
}

void on_return(const WatchedCall& call, const cupti::CallData& data) {
  const Ticks end = record::now();
  const auto begin = static_cast<Ticks>(*data.scratch);
  const bool failed = data.result != nullptr && *data.result != 0;
  switch (call.role) {
    case Role::launch:
    case Role::graph:
    case Role::transfer:
      // A context that is older than the agent's hold on CUPTI shows itself only here.
      if (data.context != last_context && !failed) [[unlikely]] {
        last_context = data.context;
        on_resource(cupti::context_created, {data.context});
      }
      if (record::is_recording()) {
        record_enqueue(call, data, describe_call(call, begin, end, failed));
      }
      return;
    case Role::context_wait:
      if (!failed && count_contexts() == 1) {
        watchdog::note_full_wait(begin);
      }
      [[fallthrough]];
    case Role::event_wait:
    case Role::stream_wait:
    case Role::build:
      if (record::is_recording()) {
        record::Call described = describe_call(call, begin, end, failed);
        described.id = failed ? 0 : record_dependencies_of_wait(call, data, end);
        described.stack = record::take_stack(described.operation);
        record::write_wait_or_build(described);
      }
      return;
    case Role::costly:
      return on_costly_call(call, data,
                            {.backend = backend,
                             .operation = call.operation,
                             .begin = begin,
                             .end = end,
                             .has_failed = failed});
    case Role::event_record:
      if (!failed) {
        dependencies::note_event_record(call.stream, data);
      }
      return;
    case Role::stream_waits_for_event:
      if (!failed && record::is_recording() && !is_capturing_a_graph()) {
        dependencies::record_stream_wait_for_event(call.stream, data, end);
      }
      return;
    case Role::new_handle:
      if (!failed) {
        dependencies::note_new_handle(data);
      }
      return;
    case Role::begin_capture:
      captures += failed ? 0 : 1;
      return;
    case Role::end_capture:
      return end_capture();
    case Role::resume:
    case Role::pause:
      return record::runtime->set_paused(call.role == Role::pause);
    case Role::none:
      return;
  }
}

}  // namespace

bool is_capturing_a_graph() {
  return captures.load(std::memory_order_relaxed) > 0;
}

void on_callback(void* /*unused*/, cupti::Domain domain, cupti::CallbackId id,
                 const void* data) noexcept {
  if (domain == cupti::Domain::driver_api) [[likely]] {
    if (id >= watched_calls.size() || is_own_call) {
      return;
    }
    const auto& call = *static_cast<const cupti::CallData*>(data);
    if (call.site == cupti::CallSite::enter) {
      *call.scratch = static_cast<std::uint64_t>(record::now());
    } else {
      on_return(watched_calls[id], call);
    }
  } else if (domain == cupti::Domain::resource) {
    on_resource(id, *static_cast<const cupti::ResourceData*>(data));
  } else if (domain == cupti::Domain::state) {
    on_state(id, *static_cast<const cupti::StateData*>(data));
  }
}

void enable_callbacks(cupti::Subscriber subscriber) {
  // Early releases of CUPTI 12 lack this domain. Their errors show in the result of a flush.
  for (const cupti::CallbackId id :
       {cupti::state_fatal_error, cupti::state_error, cupti::state_warning}) {
    api.enable_callback(1, subscriber, cupti::Domain::state, id);
  }
  for (const cupti::CallbackId id : {cupti::context_created, cupti::context_destroy_starting}) {
    api.enable_callback(1, subscriber, cupti::Domain::resource, id);
  }
  const bool obeys_profiler_api = base::variable("KERNLAP_CUDA_PROFILER_API") == "1";
  for (cupti::CallbackId id = 1; id < watched_calls.size(); ++id) {
    const char* full_name = nullptr;
    if (api.callback_name(cupti::Domain::driver_api, id, &full_name) != cupti::Result::success ||
        full_name == nullptr) {
      continue;
    }
    // Suffixes such as _v2 and _ptsz are not part of the name that the program's source uses.
    const std::string_view name(full_name, std::strcspn(full_name, "_"));
    if (const Role role = role_of(name, obeys_profiler_api); role != Role::none) {
      watched_calls[id] = describe_function(full_name, name, role);
      api.enable_callback(1, subscriber, cupti::Domain::driver_api, id);
    }
  }
}

}  // namespace kernlap::cuda_agent
