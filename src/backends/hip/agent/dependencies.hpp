// Follows streams and events, to record which calls wait for which.
#pragma once

#include <atomic>

#include "backends/hip/agent/agent.hpp"

namespace kernlap::hip_agent {

/// Threads may share a stream, so its members are atomic. Their order does not matter.
struct KnownStream {
  std::atomic<int> device = -1;  ///< below 0 until its first command
  std::atomic<CallId> latest = 0;
  /// Whether `latest` is a wait for an event. It does no work, so the next command must name it.
  std::atomic<bool> latest_is_a_wait = false;
  std::atomic<CallId> latest_at_device_wait = 0;
  std::atomic<bool> is_capturing = false;

  void set_latest(CallId id, bool is_a_wait) {
    latest.store(id, std::memory_order_relaxed);
    latest_is_a_wait.store(is_a_wait, std::memory_order_relaxed);
  }
};

namespace dependencies {

/// `key` is any address that stands for the stream. Null without memory.
KnownStream* stream_at(const void* key);

void note_command(KnownStream& stream, CallId id, Ticks tick);
/// `stream` is null if it is not known what the event stands for.
void note_event_record(const void* event, const KnownStream* stream);
void record_stream_wait_for_event(KnownStream& stream, const void* event, CallId id, Ticks tick);

// Call these when the wait begins, so that what other threads enqueue meanwhile is left out.
void record_stream_wait(const KnownStream& stream, CallId id, Ticks tick);
void record_event_wait(const void* event, CallId id, Ticks tick);
void record_device_wait(int device, CallId id, Ticks tick);

}  // namespace dependencies
}  // namespace kernlap::hip_agent
