// The driver's calls. The runtime API is built on them, so they show both kinds of program.
#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/watchdog.hpp"
#include "base/process.hpp"

namespace kernlap::cuda_agent {
namespace {

enum class Role : std::uint8_t {
  none,
  launch,
  graph,
  transfer,
  wait,
  context_wait,
  build,
  begin_capture,
  end_capture,
  resume,
  pause
};

struct WatchedCall {
  Role role = Role::none;
  std::uint16_t issue_flags = 0;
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
  constexpr std::array<std::pair<std::string_view, Role>, 13> prefixes{
      {{"cuLaunchKernel", Role::launch},
       {"cuLaunchCooperativeKernel", Role::launch},
       {"cuGraphLaunch", Role::graph},
       {"cuMemcpy", Role::transfer},
       {"cuMemset", Role::transfer},
       {"cuCtxSynchronize", Role::context_wait},
       {"cuStreamSynchronize", Role::wait},
       {"cuEventSynchronize", Role::wait},
       {"cuModuleLoad", Role::build},
       {"cuLibraryLoad", Role::build},
       {"cuLinkComplete", Role::build},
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
    case Role::wait:
    case Role::context_wait:
      return model::Kind::wait;
    case Role::build:
      return model::Kind::build;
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
  return has("Async") ? record::Issue::blocks_if_pageable : record::Issue::blocking;
}

std::uint16_t issue_flags_of(std::string_view name, Role role) {
  const bool is_batch = name.find("Batch") != std::string_view::npos;
  return (role == Role::graph || is_batch ? record::Issue::several : 0) | blocking_flags_of(name);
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

void record_issue(const WatchedCall& call, const cupti::CallData& data, bool failed,
                  std::int64_t end) {
  using record::Issue;
  const auto begin = static_cast<std::int64_t>(*data.scratch);
  const bool is_launch = call.role == Role::launch;
  const bool runs = !is_capturing_a_graph();
  if (runs && !failed && call.role != Role::transfer) {
    watchdog::note_launch(begin, !is_launch);
  }
  const record::Id operation = is_launch && data.kernel_name != nullptr
                                   ? launch_operation(data.kernel_name, call.name)
                                   : call.operation;
  const std::uint32_t flags =
      call.issue_flags | (failed ? Issue::refused : 0) | (is_launch && runs ? Issue::certain : 0);
  // If it is dropped, its activity still counts, without a call.
  record::try_write(record::this_writer(),
                    Issue{record::header(record::Type::issue, sizeof(Issue), operation, flags),
                          data.correlation, begin, end});
}

// These two are rare. Kept apart, they leave the path of a launch short.

[[gnu::noinline]] void on_resource(cupti::CallbackId id, const cupti::ResourceData& data) {
  run_unnoticed([&] {
    if (id == cupti::context_created) {
      add_context(data.context);
    } else if (id == cupti::context_destroy_starting) {
      flush_finished_buffers();  // a device reset takes the context's records with it
      remove_context(data.context);
    }
  });
}

[[gnu::noinline]] void on_state(cupti::CallbackId id, const cupti::StateData& data) {
  run_unnoticed([&] {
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
  const std::int64_t end = record::now();
  const auto begin = static_cast<std::int64_t>(*data.scratch);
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
        record_issue(call, data, failed, end);
      }
      return;
    case Role::context_wait:
      if (!failed && count_contexts() == 1) {
        watchdog::note_full_wait(begin);
      }
      [[fallthrough]];
    case Role::wait:
    case Role::build:
      if (record::is_recording()) {
        record::write_call(call.operation, begin, end, failed);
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
      const record::Id name_id = record::define_name(name);
      watched_calls[id] = {role, issue_flags_of(name, role), name_id,
                           define_operation(kind_of(role), name, name_id)};
      api.enable_callback(1, subscriber, cupti::Domain::driver_api, id);
    }
  }
}

}  // namespace kernlap::cuda_agent
