// Notices when CUPTI stops reporting to kernlap, and says from when on.
//
// CUPTI has one pair of buffer callbacks for the whole process. A second client that registers its
// own takes every later record, and kernlap is not told. The signs are a foreign clock, or launches
// that have ended without any buffer moving. CUPTI also gives up by itself after a fatal error.
#pragma once

#include <cstdint>
#include <string>

#include "backends/cuda/agent/agent.hpp"

namespace kernlap::cuda_agent::watchdog {

// What the agent sees. Any thread may call these, and none of them blocks.

/// A call that began at this tick has launched a kernel, or else a graph.
void note_launch(Ticks begin_tick, bool is_graph);
/// The launches that were noted may have been captured into a graph, and so never run.
void forget_launches();
/// A call that began at this tick has waited for all work of the process.
void note_full_wait(Ticks begin_tick);
void note_buffer_lent();
/// `latest_end_ns` is when the last of its commands ended, on the monotonic clock; 0 if none.
void note_buffer_returned(std::int64_t latest_end_ns);

bool has_lent_a_buffer();

/// For the flush thread, after each flush.
void check();
/// After the forced flush at the exit, which began at this tick and must have returned everything.
void check_at_exit(Ticks flush_tick);

/// Each of these gives a warning. The first two end the recording, and only the first end counts.
void end_for_other_client();
void end_for_error(cupti::Result result, const char* message);
void warn_of_error(cupti::Result result, const char* message);

/// Once this is true, CUPTI must be left alone: it is another client's, or has shut itself down.
bool has_ended();

/// "CUPTI_ERROR_UNKNOWN (999)"
std::string describe(cupti::Result result);

}  // namespace kernlap::cuda_agent::watchdog
