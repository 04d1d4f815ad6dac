// What the agent keeps for each thread that calls HIP or ROCTX.
#pragma once

#include <array>
#include <atomic>

#include "backends/hip/agent/agent.hpp"
#include "capture/pushed_zones.hpp"

namespace kernlap::hip_agent {

/// It is never freed. When its thread ends, it passes to a later one.
struct CallingThread {
  // The call that is under way. The runtime's own calls inside it are not followed.
  const Function* function = nullptr;
  HipLibrary* library = nullptr;
  CallId id = 0;
  Ticks begin = record::no_ticks;
  std::uint32_t new_commands = 0;  ///< a bit for each abi::DeviceOperation

  /// Ids are taken in blocks, so that threads do not contend for a counter.
  CallId next_id = 0;
  int device = -1;  ///< HIP's current one; below 0 if it has to be asked for

  /// Asking the runtime for a kernel's name takes a lock, so the result is kept.
  struct KnownKernel {
    const void* handle = nullptr;
    const Function* function = nullptr;
    std::uint32_t module_generation = 0;
    record::Id operation = 0;
  };
  std::array<KnownKernel, 512> kernels{};

  capture::PushedZones roctx_zones;

  ThreadTally tally;
  std::atomic<bool> has_a_thread = true;
  CallingThread* older = nullptr;
};

/// Null until the thread's first call.
KERNLAP_FAST_THREAD_LOCAL inline CallingThread* calling_thread = nullptr;

/// Sets `calling_thread`, and returns it. Null without memory.
CallingThread* add_calling_thread();

}  // namespace kernlap::hip_agent
