// Records what waits for what: streams for events, and the host for events, streams and contexts.
//
// The agent follows the latest call on each stream. An event stands for the call that was the
// latest when the event was recorded. Only what the program says is recorded: neither the implicit
// order between the legacy default stream and the others, nor the edges inside a graph.
//
// These run inside CUPTI's callbacks, after a call has succeeded, and ask the driver nothing.
#pragma once

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/call_parameters.hpp"

namespace kernlap::cuda_agent::dependencies {

/// How the calls of one function name their stream.
struct StreamNaming {
  cupti::StreamParameter parameter;
  bool default_is_per_thread = false;
};

/// A call with this id has put work on a stream.
void note_command(StreamNaming naming, const cupti::CallData& data, CallId id, Ticks tick);
void note_event_record(StreamNaming naming, const cupti::CallData& data);
void record_stream_wait_for_event(StreamNaming naming, const cupti::CallData& data, Ticks tick);

// For the host's waits. Each returns the id that the wait needs, or 0 if it has no dependency.
CallId record_event_wait(const cupti::CallData& data, Ticks tick);
CallId record_stream_wait(StreamNaming naming, const cupti::CallData& data, Ticks tick);
CallId record_context_wait(cupti::Context context, const cupti::CallData& data, Ticks tick);

/// The call has made a stream or an event, which may have the address of one that is gone.
void note_new_handle(const cupti::CallData& data);
void forget_context(cupti::Context context);

}  // namespace kernlap::cuda_agent::dependencies
