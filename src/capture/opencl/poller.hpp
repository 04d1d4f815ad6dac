// Harvests across queues: after the program's waits, at exit, and from a thread that finds the
// commands that end while the program makes no OpenCL call. That thread runs only while commands
// are pending, so it never keeps a process alive or awake.
#pragma once

#include <atomic>
#include <cstdint>

#include "capture/opencl/objects.hpp"

namespace kernlap::opencl_agent {

/// Set once queues may depend on each other in a way that the layer cannot see.
inline constinit std::atomic<bool> all_queues_may_depend = false;

/// Puts a queue on the list of those with pending commands, and sees that the thread runs.
void list_busy_queue(Queue& queue);

/// Harvests a queue after the program has waited for it, and the queues that it may have depended
/// on. Returns a tick that is not before the end of anything harvested, or 0.
std::int64_t harvest_after_wait(Queue& queue, const HarvestPlan& plan);

/// Harvests every queue, and waits for nothing.
void harvest_what_has_ended();

/// A record::Flusher.
void harvest_every_queue(std::int64_t from, std::int64_t to);

/// Call once a driver is loaded: handlers run in reverse, so this one runs before the driver's.
void drain_at_exit();
void leave_exit_to_loader();
/// Harvests a last time. After it, only the program's own calls reach the driver.
void stop_polling();
/// In a forked child, which does not have the thread.
void forget_poller();

}  // namespace kernlap::opencl_agent
