#include "backends/hip/agent/dependencies.hpp"

#include "capture/handle_states.hpp"

namespace kernlap::hip_agent::dependencies {
namespace {

using model::DependencyKind;

constinit capture::HandleStates<KnownStream> known_streams;
/// The call that each event stands for.
constinit capture::HandleStates<std::atomic<CallId>> known_events;

CallId call_of_event(const void* event) {
  const std::atomic<CallId>* call = known_events.find(event);
  return call != nullptr ? call->load() : 0;
}

}  // namespace

KnownStream* stream_at(const void* key) {
  return known_streams.find_or_add(key);
}

void note_command(KnownStream& stream, CallId id, Ticks tick) {
  if (stream.latest_is_a_wait.load(std::memory_order_relaxed)) [[unlikely]] {
    record::write_dependency(backend, DependencyKind::barrier, id, stream.latest, tick);
  }
  stream.set_latest(id, false);
}

void note_event_record(const void* event, const KnownStream* stream) {
  if (std::atomic<CallId>* call = known_events.find_or_add(event)) {
    *call = stream != nullptr ? stream->latest.load() : 0;
  }
}

void record_stream_wait_for_event(KnownStream& stream, const void* event, CallId id, Ticks tick) {
  const CallId awaited = call_of_event(event);
  if (awaited == 0 || awaited == stream.latest) {
    return;
  }
  record::write_dependency(backend, DependencyKind::event, id, awaited, tick);
  record::write_dependency(backend, DependencyKind::barrier, id, stream.latest, tick);
  stream.set_latest(id, true);
}

void record_stream_wait(const KnownStream& stream, CallId id, Ticks tick) {
  record::write_dependency(backend, DependencyKind::host_wait, id, stream.latest, tick);
}

void record_event_wait(const void* event, CallId id, Ticks tick) {
  record::write_dependency(backend, DependencyKind::host_wait, id, call_of_event(event), tick);
}

void record_device_wait(int device, CallId id, Ticks tick) {
  known_streams.for_each([&](KnownStream& stream) {
    // What an earlier wait for the device has named has long ended.
    const CallId latest = stream.latest;
    if (stream.device == device && stream.latest_at_device_wait.exchange(latest) != latest) {
      record::write_dependency(backend, DependencyKind::host_wait, id, latest, tick);
    }
  });
}

}  // namespace kernlap::hip_agent::dependencies
