#include "backends/cuda/agent/dependencies.hpp"

#include <atomic>
#include <utility>

#include "capture/handle_states.hpp"

namespace kernlap::cuda_agent::dependencies {
namespace {

using model::DependencyKind;

constexpr auto no_order = std::memory_order_relaxed;

struct KnownStream {
  std::atomic<cupti::Context> context = nullptr;  ///< that was current at its latest call
  std::atomic<CallId> latest = 0;
  /// Whether `latest` is a wait for an event. It does no work, so the next command must name it.
  std::atomic<bool> latest_is_a_wait = false;
  std::atomic<CallId> latest_at_context_wait = 0;

  void set_latest(CallId id, bool is_a_wait) {
    latest.store(id, no_order);
    latest_is_a_wait.store(is_a_wait, no_order);
  }
};

/// The default stream of a context is known by the context's address.
constinit capture::HandleStates<KnownStream> known_streams;
/// The call that each event stands for.
constinit capture::HandleStates<std::atomic<CallId>> known_events;

/// A later thread may get the same thread-local address, but not the same stream.
KnownStream* own_stream_of_thread(cupti::Context context) {
  static constinit thread_local bool has_used_it = false;
  KnownStream* stream = known_streams.find_or_add(&has_used_it);
  // A thread has such a stream in each context, and only that of the latest is followed.
  if (stream != nullptr && (!std::exchange(has_used_it, true) || stream->context != context)) {
    stream->set_latest(0, false);
    stream->context = context;
  }
  return stream;
}

/// Null if the agent cannot tell the stream.
KnownStream* stream_of(StreamNaming naming, const cupti::CallData& data) {
  using Place = cupti::StreamParameter::Place;
  const void* handle = nullptr;
  switch (naming.parameter.place) {
    case Place::unknown:
      return nullptr;
    case Place::nowhere:
      break;
    case Place::in_parameters:
      handle = cupti::pointer_at(data.parameters, naming.parameter.offset);
      break;
    case Place::in_launch_config:
      handle = cupti::pointer_at(cupti::pointer_at(data.parameters, 0), naming.parameter.offset);
      break;
  }
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number == cupti::per_thread_stream || (number == 0 && naming.default_is_per_thread)) {
    return own_stream_of_thread(data.context);
  }
  const bool is_default = number == 0 || number == cupti::legacy_stream;
  return known_streams.find_or_add(is_default ? data.context : handle);
}

CallId latest_call_on(StreamNaming naming, const cupti::CallData& data) {
  const KnownStream* stream = stream_of(naming, data);
  return stream != nullptr ? stream->latest.load(no_order) : 0;
}

CallId call_of_event(const void* event) {
  const std::atomic<CallId>* call = known_events.find(event);
  return call != nullptr ? call->load(no_order) : 0;
}

CallId record_host_wait(const cupti::CallData& data, CallId awaited, Ticks tick) {
  // A call that another thread has made during the wait has a later id, and was not waited for.
  const CallId wait = call_id(data.correlation);
  if (awaited == 0 || awaited > wait) {
    return 0;
  }
  record::write_dependency(backend, DependencyKind::host_wait, wait, awaited, tick);
  return wait;
}

}  // namespace

void note_command(StreamNaming naming, const cupti::CallData& data, CallId id, Ticks tick) {
  KnownStream* stream = stream_of(naming, data);
  if (stream == nullptr) {
    return;
  }
  if (stream->latest_is_a_wait.load(no_order)) [[unlikely]] {
    record::write_dependency(backend, DependencyKind::barrier, id, stream->latest, tick);
  }
  stream->set_latest(id, false);
  stream->context.store(data.context, no_order);
}

void note_event_record(StreamNaming naming, const cupti::CallData& data) {
  if (std::atomic<CallId>* call = known_events.find_or_add(cupti::pointer_at(data.parameters, 0))) {
    // During a capture, the event may only have become a node of the graph.
    const bool is_known = record::is_recording() && !is_capturing_a_graph();
    call->store(is_known ? latest_call_on(naming, data) : 0, no_order);
  }
}

void record_stream_wait_for_event(StreamNaming naming, const cupti::CallData& data, Ticks tick) {
  const CallId awaited =
      call_of_event(cupti::pointer_at(data.parameters, cupti::awaited_event_offset));
  KnownStream* stream = stream_of(naming, data);
  if (awaited == 0 || stream == nullptr || awaited == stream->latest) {
    return;
  }
  const CallId wait = call_id(data.correlation);
  record::write_dependency(backend, DependencyKind::event, wait, awaited, tick);
  record::write_dependency(backend, DependencyKind::barrier, wait, stream->latest, tick);
  stream->set_latest(wait, true);
  stream->context.store(data.context, no_order);
}

CallId record_event_wait(const cupti::CallData& data, Ticks tick) {
  return record_host_wait(data, call_of_event(cupti::pointer_at(data.parameters, 0)), tick);
}

CallId record_stream_wait(StreamNaming naming, const cupti::CallData& data, Ticks tick) {
  return record_host_wait(data, latest_call_on(naming, data), tick);
}

CallId record_context_wait(cupti::Context context, const cupti::CallData& data, Ticks tick) {
  CallId wait = 0;
  known_streams.for_each([&](KnownStream& stream) {
    // What an earlier wait for the context has named has long ended.
    const CallId latest = stream.latest;
    if (stream.context == context && latest != stream.latest_at_context_wait &&
        record_host_wait(data, latest, tick) != 0) {
      stream.latest_at_context_wait = latest;
      wait = call_id(data.correlation);
    }
  });
  return wait;
}

void note_new_handle(const cupti::CallData& data) {
  const void* handle = cupti::pointer_at(cupti::pointer_at(data.parameters, 0), 0);
  if (KnownStream* stream = known_streams.find(handle)) {
    stream->set_latest(0, false);
  }
  if (std::atomic<CallId>* call = known_events.find(handle)) {
    *call = 0;
  }
}

void forget_context(cupti::Context context) {
  known_streams.for_each([context](KnownStream& stream) {
    if (stream.context == context) {
      stream.set_latest(0, false);
    }
  });
}

}  // namespace kernlap::cuda_agent::dependencies
