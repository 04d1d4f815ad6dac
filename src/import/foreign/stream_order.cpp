#include "import/foreign/stream_order.hpp"

#include <algorithm>

namespace kernlap::imports {

StreamOrder::StreamOrder(const GatheredTrace& trace, model::Builder& builder,
                         model::BackendId backend)
    : trace_(trace), builder_(builder), backend_(backend), latest_(trace.streams.size()) {
  for (const auto& [key, wait] : trace.synchronisations) {
    if (wait.event_record != 0) {
      const auto scope = static_cast<Scope>(key >> 32);
      events_[call_key(scope, wait.event_record)].stream = wait.event_stream;
    }
  }
}

bool StreamOrder::depend(const Call& call, model::DependencyKind kind, Correlation awaited) {
  if (awaited == 0 || call.id == 0 || awaited == call.id) {
    return false;
  }
  builder_.add_dependency({kind, backend_, call.process, call.id, awaited});
  return true;
}

void StreamOrder::note_command(const Call& call, std::uint32_t stream) {
  if (latest_[stream].is_a_wait) {
    depend(call, model::DependencyKind::barrier, latest_[stream].call);
  }
  latest_[stream] = {.call = call.id};
  streams_used_since_device_wait_[call.scope].insert(stream);
}

bool StreamOrder::note_device_wait(const Call& call) {
  std::set<std::uint32_t>& streams = streams_used_since_device_wait_[call.scope];
  const auto known = trace_.synchronisations.find(call_key(call.scope, call.id));
  std::uint32_t device = streams.empty() ? 0 : trace_.streams[*streams.begin()].device;
  const auto is_on_device = [&](std::uint32_t stream) {
    return trace_.streams[stream].device == device;
  };
  if (known != trace_.synchronisations.end()) {
    device = trace_.streams[known->second.stream].device;
  } else if (!std::ranges::all_of(streams, is_on_device)) {
    streams.clear();  // The process uses several devices, and the file does not say which this is.
  }
  const auto waited_for = [&](std::uint32_t stream) {
    return is_on_device(stream) &&
           depend(call, model::DependencyKind::host_wait, latest_[stream].call);
  };
  return std::erase_if(streams, waited_for) != 0;
}

bool StreamOrder::note_call(const Call& call, CallRole role) {
  const CallKey key = call_key(call.scope, call.id);
  if (const auto event = events_.find(key); event != events_.end()) {
    event->second.stands_for = latest_[event->second.stream].call;
  }
  if (role == CallRole::device_wait) {
    return note_device_wait(call);
  }
  const auto known = trace_.synchronisations.find(key);
  if (known == trace_.synchronisations.end()) {
    return false;
  }
  const Synchronisation& wait = known->second;
  Latest& latest = latest_[wait.stream];
  if (role == CallRole::stream_wait) {
    return depend(call, model::DependencyKind::host_wait, latest.call);
  }
  const Correlation awaited =
      wait.event_record != 0 ? events_.at(call_key(call.scope, wait.event_record)).stands_for : 0;
  if (role == CallRole::event_wait) {
    return depend(call, model::DependencyKind::host_wait, awaited);
  }
  if (role == CallRole::stream_waits_for_event && awaited != latest.call &&
      depend(call, model::DependencyKind::event, awaited)) {
    depend(call, model::DependencyKind::barrier, latest.call);
    latest = {.call = call.id, .is_a_wait = true};
  }
  return false;
}

}  // namespace kernlap::imports
